load("//tools/build:embed.bzl", "c_embed")

package(default_visibility = [
    "//cli:__subpackages__",
    "//tests:__subpackages__",
])

# One script, so that the page's policy names one digest.
genrule(
    name = "joined_script",
    srcs = [
        "page/model.js",
        "page/rows.js",
        "page/bytes.js",
        "page/fields.js",
        "page/map.js",
        "page/explorer.js",
    ],
    outs = ["joined.js"],
    cmd = "cat $(SRCS) > $@",
)

c_embed(
    name = "explorer_script",
    src = ":joined_script",
)

c_embed(
    name = "explorer_style",
    src = "page/explorer.css",
)

c_embed(
    name = "explorer_html",
    src = "page/explorer.html",
)

cc_library(
    name = "print",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "decode.h",
            "inspect.c",
            "print.h",
        ],
    ),
    hdrs = [
        "decode.h",
        "print.h",
    ],
    deps = [
        ":explorer_html",
        ":explorer_script",
        ":explorer_style",
        "//cli:output",
        "//lib/base",
        "//lib/format",
        "//lib/format:segment",
        "//lib/iceberg",
        "//lib/iceberg:metadata_file",
        "//lib/json",
        "//lib/vending:settings",
    ],
)

cc_library(
    name = "inspect",
    srcs = ["inspect.c"],
    deps = [
        ":print",
        "//cli:usage",
        "//cli/local",
        "//lib/base",
        "//lib/service",
        "//lib/store",
    ],
)
