"""Cached credentials from the vendor, against an empty gRPC call to the same process."""

from typing import Any

from tests.bench.figures import cpu, failures, harness_load, rate
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import Rig
from tests.bench.store import ROLE
from tests.support import protos
from tests.support.system import TIMEOUT_S

CALLERS = 64
SECONDS = 5
CATALOG_SHARE_MAX = 2  # What "nearly idle" means, in percent of a core.
GET_CREDENTIALS = "/growler.v1.VendorService/GetCredentials"
HEALTH_CHECK = "/grpc.health.v1.Health/Check"


def measure(rig: Rig) -> list[Section]:
    api = protos.load("growler.v1.vendor_pb2")
    vended: list[Result] = []
    empty: list[Result] = []
    with rig.growler() as growler:
        settings = ["credential-providers=s3-token", f"s3-role-arn={ROLE}"]
        growler.catalog_command("set", "main", *settings).check_returncode()

        def call(method: str, request: bytes = b"", **order: Any) -> Result:
            return rig.drive(
                growler,
                seconds=SECONDS,
                delay_ms=0,
                work="call",
                writers=CALLERS,
                grpc=[growler.vendor_address],
                tables=["t"],
                filled=0,
                method=method,
                request=request,
                **order,
            )

        for number in range(rig.rounds):
            request = api.GetCredentialsRequest(namespace=[f"n{number}"], table="t")
            vended.append(
                call(GET_CREDENTIALS, request.SerializeToString(), namespace=f"n{number}")
            )
            empty.append(call(HEALTH_CHECK))
            if not growler.vendor_stub().GetCredentials(request, timeout=TIMEOUT_S).credentials:
                raise RuntimeError("the vendor's replies hold no credential")
    rates = rate("cached credentials", vended, "calls/s"), rate("empty calls", empty, "calls/s")
    busy = [100 * each.cpu_s["catalog"] / each.seconds for each in vended]
    minted = [each.traffic.requests["STS file"] for each in vended]
    return [
        Section(
            f"{CALLERS} callers of the vendor",
            [
                *rates,
                cpu("the vendor's CPU for a credential", vended, "vendor"),
                cpu("the vendor's CPU for an empty call", empty, "vendor"),
                Figure("tokens minted meanwhile", "requests", [*minted]),
            ],
            [
                Target("credentials over empty calls", ratio("", *rates), 1 / 3, at_least=True),
                Target(
                    "the catalog's CPU meanwhile",
                    Figure("", "% of a core", busy),
                    CATALOG_SHARE_MAX,
                    at_least=False,
                ),
            ],
            [
                failures("Credentials", vended),
                failures("Empty calls", empty),
                harness_load("Empty calls", empty),
            ],
        )
    ]
