cc_library(
    name = "history",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//cli:names",
        "//cli:output",
        "//cli:remote",
        "//cli:usage",
        "//lib/base",
        "//lib/proto",
        "//protos/growler/v1:catalog",
    ],
)
