package(default_visibility = ["//visibility:public"])

# No I/O, clock or randomness: it depends on no store, so a simulator can drive it.
cc_library(
    name = "protocol",
    srcs = [
        "batch.c",
        "collection.c",
        "compaction.c",
        "contents.c",
        "key_segment.c",
        "ledger.c",
        "protocol.c",
        "restoration.c",
        "root.c",
    ],
    hdrs = [
        "batch.h",
        "collection.h",
        "compaction.h",
        "contents.h",
        "key_segment.h",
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
        "segment_folder.c",
    ],
    hdrs = [
        "journal.h",
        "journals.h",
        "segment_folder.h",
    ],
    deps = [
        ":protocol",
        "//lib/store",
    ],
)
