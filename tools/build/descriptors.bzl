"""Embeds protobuf descriptors in a program, for gRPC reflection."""

load("//tools/build:embed.bzl", "c_embed")

def c_descriptor_set(name, protos, **kwargs):
    """A library whose header "<package>/NAME.h" declares `slice NAME(void)`.

    The bytes are a FileDescriptorSet, with imports and comments, for rpc_server_describe.

    Args:
      name: the target, its header and its function.
      protos: labels that each have a filegroup LABEL_sources, as a c_proto_library does.
      **kwargs: passed to the cc_library.
    """
    native.genrule(
        name = name + "_set",
        srcs = [proto + "_sources" for proto in protos],
        outs = [name + ".binpb"],
        cmd = "protoc -Iprotos --include_imports --include_source_info -o $@ $(SRCS)",
    )
    c_embed(name, name + ".binpb", **kwargs)
