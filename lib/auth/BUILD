# Bearer tokens. Nothing here holds a secret for longer than a request.
cc_library(
    name = "auth",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-lcrypto"],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/base",
        "//lib/cloud",
        "//lib/http:client",
        "//lib/json",
    ],
)
