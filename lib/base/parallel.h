#pragma once

#include "lib/base/status.h"

/* Calls `work` for each index below `count`, several at a time, for work that waits on storage.
 * After a failure no more are begun, and the first is returned. */
MUST_USE status parallel_for(size_t count, status (*work)(void *context, size_t index),
                             void *context);

/* The same, up to `width` at a time, or fewer in a busy process. */
MUST_USE status parallel_for_width(size_t count, size_t width,
                                   status (*work)(void *context, size_t index), void *context);
