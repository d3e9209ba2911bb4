# The clouds' wire formats and signatures, a folder each. No I/O, and no secret is loaded here.
cc_library(
    name = "cloud",
    srcs = glob(["**/*.c"]),
    hdrs = glob(["**/*.h"]),
    linkopts = [
        "-lcrypto",
        "-lexpat",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/base",
        "//lib/http:client",
        "//lib/http:uri",
        "//lib/json",
        "//lib/store:location",
        "//lib/store:request",
    ],
)
