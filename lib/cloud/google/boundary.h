/* A credential access boundary: what Google's token service narrows a token to. */
#pragma once

#include "lib/store/location.h"

typedef struct {
    const location *places; /* In at most 10 buckets, which have passed gcs_check_bucket. */
    size_t count;
    bool are_objects; /* Each place is one object, not a folder. */
    bool may_write;
} gcs_reach;

/* As JSON, with one rule for each bucket. */
const char *gcs_boundary(arena *memory, const gcs_reach *reach);
