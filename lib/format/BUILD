cc_library(
    name = "format",
    srcs = ["framing.c"],
    hdrs = ["framing.h"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
