"""Bazel 7 loads this rule; nothing here uses its result."""

def bzl_library(**_kwargs):
    pass
