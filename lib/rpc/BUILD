package(default_visibility = ["//visibility:public"])

cc_library(
    name = "rpc",
    hdrs = [
        "client.h",
        "server.h",
    ],
    deps = ["//lib/service:serving"],
)

cc_library(
    name = "typed",
    hdrs = ["typed.h"],
    deps = [
        ":rpc",
        "//lib/proto",
    ],
)
