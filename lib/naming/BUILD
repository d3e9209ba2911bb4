cc_library(
    name = "naming",
    srcs = ["naming.c"],
    hdrs = ["naming.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/proto",
        "//protos/growler/v1:governance_objects",
    ],
)
