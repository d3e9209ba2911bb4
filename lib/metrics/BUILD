cc_library(
    name = "metrics",
    srcs = [
        "exposition.c",
        "metrics.c",
        "process.c",
        "series.h",
    ],
    hdrs = [
        "metrics.h",
        "process.h",
    ],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
