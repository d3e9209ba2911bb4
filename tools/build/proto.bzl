"""Generates protobuf-c code at build time."""

# protobuf-c spells the whole package into every name. Growler__V1__Schema becomes ApiSchema, and
# Growler__Format__V1__Frame becomes StoredFrame. String fields become const, as nothing edits them.
_SHORTEN = " ".join(["-e '%s'" % script for script in [
    "s/Growler__Format__V1__/Stored/g",
    "s/growler__format__v1__/stored_/g",
    "s/GROWLER__FORMAT__V1__/STORED_/g",
    "s/Growler__V1__/Api/g",
    "s/growler__v1__/api_/g",
    "s/GROWLER__V1__/API_/g",
    "s/^\\(  *\\)char \\*/\\1const char */",
]])

# Lets the macros of lib/proto find a message's descriptor from its type's name.
_DESCRIPTOR_ALIASES = (
    "'/__init$$/{N;s/void *\\(.*\\)__init\\n *(\\([A-Za-z0-9_]*\\) .*/" +
    "#define \\2_descriptor \\1__descriptor/p}'"
)

def c_proto_library(name, deps = []):
    """Compiles NAME.proto. Include it as "protos/<its import path>.pb-c.h".

    Args:
      name: the file's name without ".proto". `:NAME_sources` is the file and all that it imports.
      deps: the c_proto_library of each file that it imports.
    """
    source = name + ".proto"
    header = name + ".pb-c.h"
    code = name + ".pb-c.c"
    native.filegroup(
        name = name + "_sources",
        srcs = [source] + [dep + "_sources" for dep in deps],
    )
    native.genrule(
        name = name + "_generate",
        srcs = [name + "_sources"],
        outs = [header, code],
        cmd = " && ".join([
            "protoc -Iprotos --c_out=$(GENDIR)/protos %s/%s" % (native.package_name(), source),
            "sed -i %s -e 's|^#include \"|&protos/|' $(OUTS)" % _SHORTEN,
            "aliases=$$(sed -n %s $(location %s))" % (_DESCRIPTOR_ALIASES, header),
            "echo \"$$aliases\" >> $(location %s)" % header,
        ]),
    )
    native.cc_library(
        name = name,
        srcs = [code],
        hdrs = [header],
        # protobuf-c initialises a oneof that begins with bytes as {0}.
        copts = ["-Wno-missing-braces"],
        linkopts = ["-lprotobuf-c"],
        deps = deps,
    )
