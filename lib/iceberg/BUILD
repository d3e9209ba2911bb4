package(default_visibility = ["//visibility:public"])

cc_library(
    name = "metadata_file",
    srcs = ["metadata_file.c"],
    hdrs = ["metadata_file.h"],
    linkopts = ["-lz"],
    deps = [
        "//lib/base",
        "//lib/json",
    ],
)

cc_library(
    name = "schema",
    srcs = [
        "schema.c",
        "schema_index.c",
        "schema_json.c",
        "type.c",
        "type_default.c",
    ],
    hdrs = [
        "schema.h",
        "schema_index.h",
        "type.h",
    ],
    linkopts = ["-lm"],
    deps = [
        "//lib/base",
        "//lib/json",
        "//lib/proto",
        "//protos/growler/v1:iceberg",
    ],
)

cc_library(
    name = "iceberg",
    srcs = glob(["table/*"]),
    hdrs = [
        "table.h",
        "table_json.h",
        "table_texts.h",
    ],
    deps = [
        ":manifest_list",
        ":metadata_file",
        ":schema",
        "//lib/base",
        "//lib/json",
        "//lib/proto",
        "//protos/growler/format/v1:table",
        "//protos/growler/v1:iceberg",
    ],
)

cc_library(
    name = "manifest_list",
    srcs = [
        "manifest_avro.c",
        "manifest_list.c",
    ],
    hdrs = ["manifest_list.h"],
    deps = [
        "//lib/avro",
        "//lib/base",
        "//lib/json",
        "//lib/proto",
        "//protos/growler/v1:manifest",
    ],
)

cc_library(
    name = "view",
    srcs = [
        "view_json.c",
        "view_metadata.c",
        "view_update.c",
        "view_version.c",
        "view_version.h",
    ],
    hdrs = [
        "view.h",
        "view_json.h",
    ],
    deps = [
        ":metadata_file",
        ":schema",
        "//lib/base",
        "//lib/json",
        "//lib/proto",
        "//protos/growler/v1:view",
    ],
)
