"""A failure with no Growler reason does not pass for a refusal."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.growler import run_growler


@pytest.mark.parametrize(
    ("code", "text", "in_doubt"),
    [
        ("RESOURCE_EXHAUSTED", "the client is too slow to send or to read", True),
        ("UNAVAILABLE", "Socket closed", True),
        ("RESOURCE_EXHAUSTED", "Received message larger than max (2 vs. 1)", False),
    ],
)
def test_the_cli_says_when_a_change_may_have_been_applied(code, text, in_doubt):
    class Cutter(grpc.GenericRpcHandler):
        def service(self, _):
            return grpc.unary_unary_rpc_method_handler(
                lambda _, context: context.abort(grpc.StatusCode[code], text)
            )

    with ThreadPoolExecutor(1) as pool:
        server = grpc.server(pool, [Cutter()])
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            result = run_growler("catalog", "create", "c", "--address", address)
        finally:
            server.stop(0).wait()
    assert result.returncode == (7 if in_doubt else 1) and text in result.stderr
    assert ("may have been applied" in result.stderr) == in_doubt
