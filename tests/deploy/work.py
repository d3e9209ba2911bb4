"""What a deployment must be able to do, whatever started it."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from tests.deploy.relay import relay
from tests.deploy.sandbox import Container, Network, Running, answers
from tests.support.callers import ADMITTED, UNKNOWN, Caller
from tests.support.client import new_table
from tests.support.system import wait_for

_PORTS = (("catalog", 8090), ("catalog", 8091), ("vendor", 8092), ("compactor", 8093))


@contextlib.contextmanager
def serving(
    container: Container, network: Network, log: Path, probed: tuple[str, int], *, tls: bool
) -> Iterator[None]:
    """Enters once it is ready. It must stop well."""
    running = Running(container, network, log)
    try:
        wait_for(
            lambda: running.process.poll() is not None or answers(*probed, "/readyz", tls=tls),
            log.stem,
        )
        assert running.process.poll() is None, log.read_text()
        yield
    finally:
        code = running.stop()
    assert code == 0, log.read_text()


def check_work(addresses: Mapping[str, str], key: str, authority: Path | None = None) -> None:
    """Has each service call each other one that it ever calls."""
    with contextlib.ExitStack() as stack:
        http, grpc, vendor, compactor = (
            stack.enter_context(relay(("127.0.0.1", 0), lambda to=(addresses[name], port): to))  # type: ignore[misc]
            for name, port in _PORTS
        )
        nobody = Caller(http, grpc, vendor, compactor, trusts=authority)
        admin = nobody.bearing(key)
        namespace = {"create_namespace": {"levels": ["db"]}}
        admin.call("Catalog", "Commit", changes=[namespace, {"create_table": new_table("db.t")}])
        assert (admin.reads_table(), nobody.reads_table()) == (ADMITTED, UNKNOWN)
        assert admin.call("Compactor", "Compact").root.generation > 0
        assert len(nobody.call("Vendor", "GetSealingKey").public_key) == 32
        assert admin.internal_outcomes() == {"PERMISSION_DENIED"}
