/* Numbers that a seed fixes, so that a failure can be replayed. */
#pragma once

#include "lib/base/macros.h"

typedef struct {
    uint64_t state;
} random_source;

/* SplitMix64. */
static inline uint64_t random_next(random_source *self) {
    uint64_t mixed = self->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

static inline size_t random_below(random_source *self, size_t bound) {
    ASSERT(bound > 0);
    return random_next(self) % bound;
}

/* Mostly a number near zero or near the end of a type's range, where arithmetic goes wrong. */
static inline int64_t random_edgy(random_source *self) {
    static const int64_t edges[] = {0, 0, 3, 1000, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    if (random_below(self, 8) == 0) {
        return (int64_t)(random_next(self) >> random_below(self, 64));
    }
    uint64_t edge = (uint64_t)edges[random_below(self, COUNT_OF(edges))];
    return (int64_t)(edge + random_below(self, 5) - 2);
}
