cc_library(
    name = "base",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = [
        "-ljansson",
        "-lsodium",
        "-lunistring",
        "-pthread",
    ],
    visibility = ["//visibility:public"],
)
