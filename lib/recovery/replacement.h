/* Puts a backup's root in the place of the present one, as a compaction with a new incarnation. */
#pragma once

#include "lib/recovery/capture.h"

typedef struct {
    const capture *saved; /* Sound. */
    capture *present;
    store_traits traits;
    /* Asked about each version that is about to be replaced. */
    status (*permit)(void *context, const capture *present, const capture *saved);
    void *context;
} replacement_order;

/* Afterwards `replaced` is the version that it replaced, for the caller to release. */
MUST_USE status replacement_run(replacement_order order, root *replaced);
