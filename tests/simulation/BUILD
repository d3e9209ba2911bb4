load(":bugs.bzl", "simulator", "simulators_with_bugs")

# The product's only ways to threads, time, chance, storage and other processes.
REPLACED = [
    "clock_sleep_ms",
    "clock_steady_ms",
    "clock_wall_ms",
    "condition_wait_until",
    "folder_backend",
    "latch_open",
    "latch_wait_until",
    "log_failure",
    "log_info",
    "log_warning",
    "pthread_cond_broadcast",
    "pthread_cond_signal",
    "pthread_cond_wait",
    "pthread_join",
    "pthread_mutex_lock",
    "pthread_mutex_unlock",
    "randombytes_buf",
    "rpc_call_typed",
    "thread_run_last",
    "thread_start",
]

cc_library(
    name = "simulation",
    testonly = True,
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    linkopts = ["-Wl,--wrap=" + name for name in REPLACED],
    tags = ["manual"],
    deps = [
        "//lib/service:flags",
        "//services/compactor",
        "//tests/unit:checks",
    ],
    alwayslink = True,
)

simulator("simulator")

simulators_with_bugs()
