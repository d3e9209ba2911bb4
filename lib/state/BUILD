cc_library(
    name = "state",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//lib/base",
        "//lib/format:segment",
        "//lib/iceberg",
        "//lib/proto",
        "//lib/store:location",
        "//protos/growler/format/v1:journal",
        "//protos/growler/v1:event",
    ],
)
