cc_binary(
    name = "driver",
    testonly = True,
    srcs = ["driver.c"],
    data = ["//services/vendor:growler-vendor"],
    deps = [
        "//lib/base",
        "//lib/json",
        "//lib/store",
        "//lib/vending",
    ],
)
