cc_library(
    name = "derived",
    srcs = ["derived.c"],
    hdrs = ["derived.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/state",
        "//lib/store",
    ],
)
