cc_library(
    name = "json",
    srcs = glob(["*.c"]),
    hdrs = ["json.h"],
    linkopts = ["-ljansson"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
