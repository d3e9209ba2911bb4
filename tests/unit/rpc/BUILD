cc_test(
    name = "rpc",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/rpc",
        "//lib/rpc:typed",
        "//protos/grpc/health/v1:health",
        "//protos/grpc/outline/v1:outline",
        "//protos/grpc/reflection/v1:reflection",
        "//tests/unit:harness",
        "//tests/unit/service:gate",
    ],
)
