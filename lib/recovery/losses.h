/* What a restore undoes. */
#pragma once

#include "lib/recovery/capture.h"

/* A line for each entry that differs, unless the present root provably holds no commit that the
 * backup's lacks. None if the present root is zeroed. */
text_list losses_between(arena *memory, const root *present, const capture *saved);
