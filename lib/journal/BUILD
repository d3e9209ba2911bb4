package(default_visibility = ["//visibility:public"])

# The simulator plants bugs in copies of these.
exports_files(
    glob(["*.c"]),
    visibility = ["//tests/simulation:__pkg__"],
)

# No clock or randomness, and no I/O but through the segment_store that it is given.
cc_library(
    name = "protocol",
    srcs = [
        "batch.c",
        "collection.c",
        "compaction.c",
        "contents.c",
        "fairness.c",
        "fairness.h",
        "key_segment.c",
        "ledger.c",
        "protocol.c",
        "protocol_batching.c",
        "protocol_private.h",
        "rebase.c",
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
        "rebase.h",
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
        "measures.c",
        "relay.c",
        "segment_folder.c",
        "waiter.c",
        "waiter.h",
    ],
    hdrs = [
        "journal.h",
        "journals.h",
        "measures.h",
        "relay.h",
        "segment_folder.h",
    ],
    deps = [
        ":protocol",
        "//lib/metrics",
        "//lib/store",
    ],
)
