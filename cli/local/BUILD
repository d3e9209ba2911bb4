cc_library(
    name = "local",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//cli:usage",
        "//lib/base",
        "//lib/recovery",
        "//lib/service",
        "//lib/store",
        "//lib/vending",
    ],
)
