package(default_visibility = ["//visibility:public"])

cc_library(
    name = "location",
    srcs = [
        "layout.c",
        "location.c",
    ],
    hdrs = [
        "layout.h",
        "location.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "object",
    hdrs = ["object.h"],
    deps = ["//lib/base"],
)

cc_library(
    name = "request",
    hdrs = ["request.h"],
    deps = [
        ":location",
        "//lib/base",
    ],
)

cc_library(
    name = "store",
    srcs = glob(["backends/*"]) + [
        "backend.h",
        "exchange.c",
        "exchange.h",
        "folder.c",
        "probe.c",
        "race.c",
        "store.c",
    ],
    hdrs = [
        "probe.h",
        "race.h",
        "store.h",
    ],
    linkopts = ["-lz"],
    deps = [
        ":location",
        ":object",
        "//lib/cloud",
        "//lib/base",
        "//lib/http:uri",
        "//lib/json",
        "//lib/metrics",
        "//lib/vending",
    ],
)
