load("//tools/build:embed.bzl", "c_embed")

PAGE_FILES = glob(["page/*"])

# page/tree.js becomes page_tree_js(), which files.c lists.
[c_embed(
    name = file.replace("/", "_").replace(".", "_"),
    src = file,
) for file in PAGE_FILES]

cc_library(
    name = "console",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["console.h"],
    ),
    hdrs = ["console.h"],
    visibility = ["//:catalog_code"],
    deps = [":" + file.replace("/", "_").replace(".", "_") for file in PAGE_FILES] + [
        "//lib/http:server",
        "//lib/iceberg:view",
        "//lib/json",
        "//lib/proto",
        "//services/catalog/core",
    ],
)
