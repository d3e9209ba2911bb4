# The journal on the real folder store, over a disk that fails.
cc_test(
    name = "disk",
    size = "small",
    timeout = "long",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    linkopts = ["-Wl,--wrap=" + call for call in [
        "fdatasync",
        "fsync",
        "ftruncate",
        "linkat",
        "posix_fadvise",
        "pwrite",
        "renameat",
        "renameat2",
    ]],
    deps = [
        "//lib/journal",
        "//tests/unit:harness",
    ],
)
