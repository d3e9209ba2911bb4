cc_library(
    name = "proto",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-lprotobuf-c"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
