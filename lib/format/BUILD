package(default_visibility = ["//visibility:public"])

cc_library(
    name = "format",
    srcs = ["framing.c"],
    hdrs = [
        "framing.h",
        "layout.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "segment",
    srcs = ["segment.c"],
    hdrs = ["segment.h"],
    deps = [
        ":format",
        "//lib/proto",
        "//protos/growler/format/v1:journal",
    ],
)
