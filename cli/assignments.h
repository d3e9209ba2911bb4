/* Properties and other values as they are typed on a command line. */
#pragma once

#include "lib/base/properties.h"

#define PROPERTY_NOTE "PROPERTY is KEY=VALUE, KEY@FILE, or KEY@- to read standard input.\n"

/* Each word is KEY=VALUE, KEY@FILE, or KEY@- for standard input. The last two keep a secret off
 * the command line, and drop a byte order mark and the line ends after the value. */
MUST_USE status assignments_read(arena *memory, text_list words, properties *out);
/* Only their form: it reads no file. */
MUST_USE status assignments_check(arena *memory, text_list words);

/* The value that `@FILE` or `@-` would give. */
MUST_USE status assignment_read_file(arena *memory, const char *path, const char **out);

/* A whole number of `d`, `h`, `m` or `s`. */
MUST_USE status duration_parse(arena *memory, const char *typed, int64_t *out_ms);
