cc_library(
    name = "aws",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = [
        "-lcrypto",
        "-lexpat",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/base",
        "//lib/http:client",
        "//lib/http:uri",
        "//lib/store:location",
        "//lib/store:request",
    ],
)
