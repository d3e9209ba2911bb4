"""gRPC's C core: the system's, or the one under --repo_env=LIBGRPC_PREFIX=DIR."""

_BUILD = """
cc_library(
    name = "libgrpc",
    hdrs = glob(["include/grpc/**/*.h"]),
    includes = {includes},
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _libgrpc(repository):
    prefix = repository.os.environ.get("LIBGRPC_PREFIX", "")
    includes, linkopts = [], ["-lgrpc", "-lgpr"]
    if prefix:
        for character in " \t\n'\"\\$,:".elems():
            if character in prefix:
                fail("the linker cannot take the %r in %s. Move libgrpc" % (character, prefix))

        # These headers alone, as the prefix may hold another OpenSSL's too.
        repository.symlink(prefix + "/include/grpc", "include/grpc")
        includes = ["include"]
        linkopts = [
            prefix + "/lib/libgrpc.so",
            prefix + "/lib/libgpr.so",
            # A process loads one libssl and one libstdc++, and libgrpc needs the prefix's newer
            # ones. The older kind of search path holds for the system's libraries too.
            "-Wl,--disable-new-dtags,-rpath," + prefix + "/lib",
        ]
    repository.file("BUILD", _BUILD.format(includes = includes, linkopts = linkopts))

libgrpc = repository_rule(implementation = _libgrpc, environ = ["LIBGRPC_PREFIX"])
