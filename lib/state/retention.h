#pragma once

#include "lib/state/state.h"

typedef struct {
    int64_t max_age_ms;
    int32_t min_snapshots;
} retention;

/* From the enabled policies that are attached nearest to the entry, or zeros. It keeps whatever any
 * of them keeps. */
retention retention_of(const state *registry, const state *catalog, const StoredEntry *entry);
