/* One hash table, to which series are only ever added. A new one is filled in first and then
 * published by a compare-and-swap, so that nobody waits. Untouched pages cost no memory. */
#include "lib/metrics/metrics.h"

#include "lib/base/clock.h"
#include "lib/metrics/series.h"

enum { SLOT_COUNT = 2 * SERIES_MAX }; /* So that a search always meets an empty one. */

static series supply[SERIES_MAX];
static atomic_size_t supply_taken;
static _Atomic(series *) slots[SLOT_COUNT];
static _Atomic int64_t dropped;

static slice key_of(const metric *of, const metric_labels *labels, char *room) {
    size_t size = 0;
    for (size_t i = 0; i < METRIC_LABELS_MAX; i++) {
        ASSERT((of->labels[i] == NULL) == (labels->values[i] == NULL));
        if (labels->values[i] != NULL) {
            size_t value_size = strlen(labels->values[i]) + 1;
            ASSERT(value_size <= SERIES_KEY_BYTES - size);
            memcpy(room + size, labels->values[i], value_size);
            size += value_size;
        }
    }
    return (slice){(const uint8_t *)room, size};
}

static size_t first_slot(const metric *of, slice key) {
    uint64_t hash = (uintptr_t)of;
    for (size_t at = 0; at == 0 || at < key.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, key.data + at, MIN(sizeof word, key.size - at));
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash % SLOT_COUNT;
}

static series *take_from_supply(const metric *of, slice key) {
    size_t index = atomic_fetch_add(&supply_taken, 1);
    if (index >= SERIES_MAX) {
        return NULL;
    }
    supply[index].of = of;
    supply[index].key_size = key.size;
    memcpy(supply[index].key, key.data, key.size);
    return &supply[index];
}

/* NULL if there is no room. Of two threads that add one series at once, one wastes its copy. */
static series *find_or_add(const metric *of, const metric_labels *labels) {
    char room[SERIES_KEY_BYTES];
    slice key = key_of(of, labels, room);
    series *own = NULL;
    for (size_t at = first_slot(of, key);; at = (at + 1) % SLOT_COUNT) {
        series *found = atomic_load_explicit(&slots[at], memory_order_acquire);
        if (found == NULL) {
            own = own != NULL ? own : take_from_supply(of, key);
            if (own == NULL) {
                atomic_fetch_add_explicit(&dropped, 1, memory_order_relaxed);
                return NULL;
            }
            if (atomic_compare_exchange_strong(&slots[at], &found, own)) {
                return own;
            }
        }
        if (found->of == of && found->key_size == key.size &&
            memcmp(found->key, key.data, key.size) == 0) {
            return found;
        }
    }
}

void metric_add(const metric *counter, metric_labels labels, int64_t amount) {
    ASSERT(counter->kind == METRIC_COUNTER);
    series *found = find_or_add(counter, &labels);
    if (found != NULL) {
        atomic_fetch_add_explicit(&found->amount, amount, memory_order_relaxed);
    }
}

void metric_set(const metric *gauge, metric_labels labels, int64_t amount) {
    ASSERT(gauge->kind != METRIC_HISTOGRAM);
    series *found = find_or_add(gauge, &labels);
    if (found != NULL) {
        atomic_store_explicit(&found->amount, amount, memory_order_relaxed);
    }
}

void metric_observe(const metric *histogram, metric_labels labels, int64_t amount) {
    ASSERT(histogram->kind == METRIC_HISTOGRAM);
    series *found = find_or_add(histogram, &labels);
    if (found == NULL) {
        return;
    }
    size_t bucket = 0;
    for (size_t count = series_bound_count(histogram);
         bucket < count && amount > histogram->bounds[bucket];) {
        bucket++;
    }
    atomic_fetch_add_explicit(&found->buckets[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&found->amount, amount, memory_order_relaxed);
}

void metric_observe_since(const metric *histogram, metric_labels labels, int64_t began_us) {
    metric_observe(histogram, labels, clock_steady_us() - began_us);
}

size_t series_list(const series **out) {
    size_t count = 0;
    for (size_t at = 0; at < SLOT_COUNT; at++) {
        const series *found = atomic_load_explicit(&slots[at], memory_order_acquire);
        if (found != NULL) {
            out[count++] = found;
        }
    }
    return count;
}

int64_t series_dropped(void) {
    return atomic_load_explicit(&dropped, memory_order_relaxed);
}
