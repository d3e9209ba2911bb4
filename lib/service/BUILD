package(default_visibility = ["//visibility:public"])

cc_library(
    name = "flags",
    srcs = ["flags.c"],
    hdrs = [
        "flags.h",
        "version.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "serving",
    srcs = [
        "listener.c",
        "pool.c",
    ],
    hdrs = [
        "listener.h",
        "pool.h",
        "readiness.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "service",
    srcs = ["service.c"],
    hdrs = ["service.h"],
    deps = [
        ":flags",
        "//lib/http:server",
        "//lib/rpc",
    ],
)
