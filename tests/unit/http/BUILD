cc_test(
    name = "server",
    size = "small",
    srcs = [
        "server_test.c",
        "uri_test.c",
    ],
    deps = [
        "//lib/http:server",
        "//lib/http:uri",
        "//tests/unit:harness",
        "//tests/unit/service:gate",
    ],
)
