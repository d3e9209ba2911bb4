package(default_visibility = ["//visibility:public"])

cc_library(
    name = "flags",
    hdrs = [
        "flags.h",
        "version.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "serving",
    hdrs = [
        "pool.h",
        "readiness.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "service",
    hdrs = ["service.h"],
    deps = [
        ":flags",
        "//lib/http:server",
        "//lib/rpc",
    ],
)
