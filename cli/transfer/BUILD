cc_library(
    name = "transfer",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//cli:remote",
        "//cli:usage",
        "//lib/base",
    ],
)
