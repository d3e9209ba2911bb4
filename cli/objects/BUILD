cc_library(
    name = "objects",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//cli:__pkg__"],
    deps = [
        "//cli:assignments",
        "//cli:names",
        "//cli:present",
        "//cli:remote",
        "//cli:usage",
        "//lib/base",
        "//lib/iceberg:schema",
        "//lib/service:flags",
        "//lib/vending",
        "//protos/growler/v1:catalog",
        "//protos/growler/v1:governance",
    ],
)
