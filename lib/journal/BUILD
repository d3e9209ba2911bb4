package(default_visibility = ["//visibility:public"])

# No I/O, clock or randomness: it depends on no store, so a simulator can drive it.
cc_library(
    name = "protocol",
    srcs = [
        "batch.c",
        "contents.c",
        "ledger.c",
        "protocol.c",
        "root.c",
    ],
    hdrs = [
        "batch.h",
        "contents.h",
        "ledger.h",
        "protocol.h",
        "request.h",
        "root.h",
    ],
    deps = [
        "//lib/base",
        "//lib/format",
        "//lib/proto",
        "//lib/state",
        "//lib/store:object",
    ],
)

cc_library(
    name = "journal",
    srcs = [
        "journal.c",
        "journals.c",
    ],
    hdrs = [
        "journal.h",
        "journals.h",
    ],
    deps = [
        ":protocol",
        "//lib/store",
    ],
)
