package(default_visibility = [
    "//cli:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "assignments",
    srcs = ["assignments.c"],
    hdrs = ["assignments.h"],
    deps = [
        "//lib/base",
        "//lib/service:flags",
    ],
)

cc_library(
    name = "output",
    srcs = ["output.c"],
    hdrs = ["output.h"],
    deps = [
        "//lib/base",
        "//lib/json",
    ],
)

cc_library(
    name = "usage",
    srcs = ["usage.c"],
    hdrs = [
        "commands.h",
        "usage.h",
    ],
    deps = [
        ":output",
        "//lib/base",
        "//lib/service:flags",
    ],
)

cc_library(
    name = "remote",
    srcs = ["remote.c"],
    hdrs = ["remote.h"],
    deps = [
        ":assignments",
        ":output",
        ":usage",
        "//lib/rpc:typed",
        "//lib/service",
    ],
)

cc_library(
    name = "names",
    srcs = ["names.c"],
    hdrs = ["names.h"],
    deps = [
        ":remote",
        ":usage",
        "//lib/json",
        "//lib/naming",
        "//protos/growler/v1:governance",
    ],
)

cc_library(
    name = "present",
    srcs = ["present.c"],
    hdrs = ["present.h"],
    deps = [
        ":remote",
        "//lib/json",
        "//protos/growler/v1:catalog",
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
            "commands.h",
            "names.*",
            "output.*",
            "present.*",
            "remote.*",
            "usage.*",
        ],
    ),
    data = [
        "//services/catalog:growler-catalog",
        "//services/compactor:growler-compactor",
        "//services/vendor:growler-vendor",
    ],
    deps = [
        ":assignments",
        ":names",
        ":present",
        ":remote",
        "//cli/history",
        "//cli/inspect",
        "//cli/local",
        "//cli/objects",
        "//cli/transfer",
        "//lib/auth",
        "//lib/base",
        "//lib/naming",
        "//lib/store",
        "//lib/vending",
        "//protos/growler/v1:catalog",
        "//protos/growler/v1:governance",
        "//protos/growler/v1:maintenance",
    ],
)
