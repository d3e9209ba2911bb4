"""Embeds a file in a program."""

def c_embed(name, src, **kwargs):
    """A library whose header "<package>/NAME.h" declares `slice NAME(void)`, the file's bytes.

    Args:
      name: the target, its header and its function.
      src: the label of the file.
      **kwargs: passed to the cc_library.
    """
    native.genrule(
        name = name + "_generate",
        srcs = [src],
        outs = [name + ".h", name + ".c"],
        cmd = """
            printf '%s\\n' '#pragma once' '#include "lib/base/bytes.h"' 'slice {name}(void);' \\
                > $(location {name}.h)
            {{
                echo '#include "{package}/{name}.h"'
                echo 'static const uint8_t bytes[] = {{'
                od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'
                echo '}};'
                echo 'slice {name}(void) {{ return SLICE_OF(bytes); }}'
            }} > $(location {name}.c)
        """.format(name = name, package = native.package_name()),
    )
    native.cc_library(
        name = name,
        srcs = [name + ".c"],
        hdrs = [name + ".h"],
        deps = ["//lib/base"],
        **kwargs
    )
