package(default_visibility = ["//visibility:public"])

cc_library(
    name = "flags",
    srcs = [
        "configuration.c",
        "flags.c",
        "passed_flags.c",
        "text_file.c",
    ],
    hdrs = [
        "configuration.h",
        "flags.h",
        "passed_flags.h",
        "text_file.h",
        "version.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "serving",
    srcs = [
        "budget.c",
        "exposure.c",
        "listener.c",
        "overload.c",
        "pool.c",
        "tls.c",
    ],
    hdrs = [
        "budget.h",
        "exposure.h",
        "listener.h",
        "overload.h",
        "pool.h",
        "readiness.h",
        "tls.h",
    ],
    linkopts = ["-lgnutls"],
    deps = [
        ":flags",
        "//lib/base",
        "//lib/metrics",
    ],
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

cc_library(
    name = "allocator",
    srcs = ["allocator.c"],
    linkopts = ["-ljemalloc"],
    alwayslink = True,
)
