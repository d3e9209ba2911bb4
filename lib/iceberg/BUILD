package(default_visibility = ["//visibility:public"])

cc_library(
    name = "iceberg",
    hdrs = ["schema.h", "table.h", "table_json.h"],
    deps = [
        "//lib/base",
        "//lib/json",
        "//lib/proto",
        "//protos/growler/format/v1:table",
        "//protos/growler/v1:iceberg",
    ],
)

cc_library(
    name = "manifest_list",
    hdrs = ["manifest_list.h"],
    deps = [
        "//lib/base",
        "//lib/json",
        "//lib/proto",
        "//protos/growler/v1:manifest",
    ],
)
