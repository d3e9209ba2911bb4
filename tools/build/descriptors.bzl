"""Embeds protobuf descriptors in a program, for gRPC reflection."""

def c_descriptor_set(name, protos, **kwargs):
    """A library whose header "<package>/NAME.h" declares `slice NAME(void)`.

    The bytes are a FileDescriptorSet, with imports and comments, for rpc_server_describe.

    Args:
      name: the target, its header and its function.
      protos: labels that each have a filegroup LABEL_sources, as a c_proto_library does.
      **kwargs: passed to the cc_library.
    """
    header = "%s/%s.h" % (native.package_name(), name)
    native.genrule(
        name = name + "_generate",
        srcs = [proto + "_sources" for proto in protos],
        outs = [name + ".h", name + ".c"],
        cmd = """
            set=$(RULEDIR)/{name}.binpb
            protoc -Iprotos --include_imports --include_source_info -o $$set $(SRCS)
            printf '%s\\n' '#pragma once' '#include "lib/base/bytes.h"' 'slice {name}(void);' \\
                > $(location {name}.h)
            {{
                echo '#include "{header}"'
                echo 'static const uint8_t bytes[] = {{'
                od -An -v -tu1 $$set | sed 's/[0-9][0-9]*/&,/g'
                echo '}};'
                echo 'slice {name}(void) {{ return SLICE_OF(bytes); }}'
            }} > $(location {name}.c)
            rm $$set
        """.format(name = name, header = header),
    )
    native.cc_library(
        name = name,
        srcs = [name + ".c"],
        hdrs = [name + ".h"],
        deps = ["//lib/base"],
        **kwargs
    )
