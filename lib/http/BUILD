cc_library(
    name = "uri",
    srcs = ["uri.c"],
    hdrs = ["uri.h"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)

cc_library(
    name = "server",
    hdrs = ["server.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":uri",
        "//lib/service:serving",
    ],
)
