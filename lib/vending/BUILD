package(default_visibility = ["//visibility:public"])

cc_library(
    name = "vending",
    hdrs = ["vending.h"],
    deps = ["//lib/base"],
)
