package(default_visibility = ["//visibility:public"])

# What the vendor and its callers must read alike.
cc_library(
    name = "settings",
    srcs = glob(["systems/*.c"]) + [
        "account.c",
        "envelope.c",
        "settings.c",
        "system.c",
    ],
    hdrs = glob(["systems/*.h"]) + [
        "account.h",
        "envelope.h",
        "settings.h",
        "system.h",
    ],
    deps = [
        "//lib/base",
        "//lib/cloud",
        "//lib/store:location",
    ],
)

cc_library(
    name = "vending",
    srcs = [
        "cloud.c",
        "sealing.c",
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
