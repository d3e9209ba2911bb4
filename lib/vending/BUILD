package(default_visibility = ["//visibility:public"])

# What the vendor and its callers must read alike.
cc_library(
    name = "settings",
    srcs = [
        "envelope.c",
        "s3_settings.c",
        "settings.c",
    ],
    hdrs = [
        "envelope.h",
        "s3_settings.h",
        "settings.h",
    ],
    deps = [
        "//lib/aws",
        "//lib/base",
        "//lib/store:location",
    ],
)

cc_library(
    name = "vending",
    srcs = [
        "cloud.c",
        "vending.c",
    ],
    hdrs = [
        "cloud.h",
        "vending.h",
    ],
    deps = [
        ":settings",
        "//lib/base",
        "//lib/http:client",
        "//lib/rpc:typed",
        "//lib/store:request",
        "//protos/growler/v1:vendor",
    ],
)
