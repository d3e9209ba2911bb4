/* What recording and rendering share. */
#pragma once

#include <stdatomic.h>

#include "lib/metrics/metrics.h"

enum { SERIES_MAX = 4096, SERIES_KEY_BYTES = 224 };

/* One metric with one value for each label. */
typedef struct {
    const metric *of;
    char key[SERIES_KEY_BYTES]; /* The values, each with its NUL. */
    size_t key_size;
    _Atomic int64_t amount; /* For a histogram, the sum. */
    _Atomic int64_t buckets[METRIC_BUCKETS_MAX + 1];
} series;

/* Fills `out`, which has room for SERIES_MAX, and returns how many there are. */
size_t series_list(const series **out);
/* How many recordings found no room for their series. */
int64_t series_dropped(void);

static inline size_t series_bound_count(const metric *histogram) {
    size_t count = 0;
    while (count < METRIC_BUCKETS_MAX && histogram->bounds[count] != 0) {
        count++;
    }
    return count;
}
