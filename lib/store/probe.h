/* Finds out how a store can hold a catalog's state. */
#pragma once

#include "lib/store/store.h"

typedef struct {
    store_traits traits;
    const char *why_no_appends; /* NULL if it appends, or was not worth probing. */
} store_findings;

/* A location in the store's scratch folder that nothing else uses. */
const char *store_scratch_url(arena *memory, const char *store_url);

/* Tries appends on a scratch object, if the store might have them: some servers answer an append
 * with 200, and replace the object. Makes no request otherwise. A store that fails the probe, for
 * any reason, is used without appends. INVALID_ARGUMENT if its scheme cannot hold state. */
MUST_USE status store_probe(const store_access *access, const char *store_url, arena *memory,
                            store_findings *out);

/* Reads the object back, and fails unless it holds exactly this. */
MUST_USE status store_expect_content(const store_access *access, const char *url, slice expected,
                                     object_version *out);
