/* The simulated store, which stands in for the backend of `file:` locations. */
#pragma once

#include "lib/store/store.h"

#define STORE_URL "file:///store"

typedef struct {
    store_traits traits;
    bool versions_are_hashes; /* As S3's ETags: equal bytes have equal versions. */
    int latency_max_ms;
    int fault_percent;
} storage_weather;

/* It may change at any time. */
void storage_set(storage_weather next);

/* These take no time, and never fail. */
void storage_put(const char *url, slice bytes);
/* NULL data if there is none. */
slice storage_get(const char *path);
text_list storage_list(arena *memory, const char *folder_path);
