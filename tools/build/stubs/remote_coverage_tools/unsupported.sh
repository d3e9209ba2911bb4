#!/bin/sh
echo "bazel coverage needs tools that the offline build does not have" >&2
exit 1
