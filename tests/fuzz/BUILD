# These need clang and --config=fuzz, so //... leaves them out. `tools/test fuzz` runs them.
package(default_testonly = True)

cc_library(
    name = "fuzz",
    srcs = ["fuzz.c"] + glob(["mutator*"]),
    hdrs = ["fuzz.h"],
    tags = ["manual"],
    deps = [
        "//lib/json",
        "//lib/proto",
        "//tests/unit:checks",
    ],
    alwayslink = True,
)

cc_library(
    name = "objects",
    srcs = ["objects.c"],
    hdrs = ["objects.h"],
    tags = ["manual"],
    deps = [
        ":fuzz",
        "//lib/iceberg:view",
        "//tests/unit/iceberg/table:rig",
    ],
)

cc_library(
    name = "catalog",
    srcs = glob(["catalog*.c"]),
    hdrs = ["catalog.h"],
    tags = ["manual"],
    deps = [
        ":objects",
        "//lib/journal:protocol",
    ],
)

[cc_binary(
    name = name,
    srcs = glob([
        name + "*.c",
        name + "*.h",
    ]),
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":fuzz"] + deps,
) for name, deps in {
    "avro": ["//lib/iceberg:manifest_list"],
    "inspect": [
        ":catalog",
        "//cli/inspect:print",
    ],
    "locations": [
        "//lib/cloud",
        "//lib/http:server",
        "//lib/naming",
        "//lib/vending:settings",
    ],
    "metadata": [":objects"],
    "requests": [
        ":objects",
        "//lib/cloud",
        "//protos/growler/v1:catalog",
        "//protos/growler/v1:governance",
        "//protos/growler/v1:maintenance",
        "//services/catalog/gravitino_rest",
    ],
    "root": [":catalog"],
    "segments": [":catalog"],
    "tokens": [
        "//lib/auth",
        "//lib/vending:settings",
        "//services/catalog/core",
    ],
}.items()]
