cc_library(
    name = "uri",
    srcs = ["uri.c"],
    hdrs = ["uri.h"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)

cc_library(
    name = "server",
    srcs = [
        "connections.c",
        "connections.h",
        "measures.c",
        "measures.h",
        "request.c",
        "route.c",
        "sender.c",
        "sender.h",
        "server.c",
    ],
    hdrs = [
        "route.h",
        "server.h",
    ],
    linkopts = ["-lmicrohttpd"],
    visibility = ["//visibility:public"],
    deps = [
        ":uri",
        "//lib/json",
        "//lib/metrics",
        "//lib/service:serving",
    ],
)

cc_library(
    name = "client",
    srcs = ["client.c"],
    hdrs = ["client.h"],
    linkopts = ["-lcurl"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
