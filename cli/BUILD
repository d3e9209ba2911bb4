package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "assignments",
    srcs = ["assignments.c"],
    hdrs = ["assignments.h"],
    deps = ["//lib/base"],
)

cc_library(
    name = "supervisor",
    srcs = [
        "environment.c",
        "environment.h",
        "process.c",
        "process.h",
        "supervisor.c",
    ],
    hdrs = ["supervisor.h"],
    deps = [
        "//lib/base",
        "//lib/service",
    ],
)

cc_binary(
    name = "growler",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "assignments.*",
            "environment.*",
            "process.*",
            "supervisor.*",
        ],
    ),
    data = [
        "//services/catalog:growler-catalog",
        "//services/compactor:growler-compactor",
        "//services/vendor:growler-vendor",
    ],
    deps = [
        ":assignments",
        ":supervisor",
        "//lib/base",
        "//lib/naming",
        "//lib/recovery",
        "//lib/rpc:typed",
        "//lib/service:flags",
        "//lib/store",
        "//lib/vending",
        "//protos/growler/v1:catalog",
        "//protos/growler/v1:governance",
        "//protos/growler/v1:maintenance",
    ],
)
