cc_library(
    name = "avro",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["avro.h"],
    ),
    hdrs = ["avro.h"],
    linkopts = [
        "-lbz2",
        "-ljansson",
        "-lsnappy",
        "-lz",
        "-lzstd",
    ],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
