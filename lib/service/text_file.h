/* A small file that a person saved. */
#pragma once

#include "lib/base/base.h"

/* UTF-8 of at most 64 KiB, without a byte order mark or the line ends after the last line.
 * The path `-` is standard input. */
MUST_USE status text_file_read(arena *memory, const char *path, const char **out);
