cc_library(
    name = "transfer",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//cli:output",
        "//cli:remote",
        "//cli:usage",
        "//lib/base",
        "//lib/cloud",
        "//lib/http:client",
        "//lib/http:uri",
        "//lib/json",
        "//lib/naming",
        "//lib/service:flags",
        "//protos/growler/v1:catalog",
    ],
)
