/* Properties as they are typed on a command line. */
#pragma once

#include "lib/base/properties.h"

/* Each word is KEY=VALUE, KEY@FILE, or KEY@- for standard input. The last two keep a secret off
 * the command line, and drop a byte order mark and the line ends after the value. */
MUST_USE status assignments_read(arena *memory, text_list words, properties *out);
