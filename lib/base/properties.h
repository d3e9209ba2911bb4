/* Text keys and values, sorted by key. It borrows the texts, and keeps its array in an arena. */
#pragma once

#include "lib/base/base.h"

typedef struct {
    const char *key;
    const char *value;
} property;

typedef struct {
    const property *items;
    size_t count;
} properties;

/* From pairs in any order. The last of equal keys wins. */
properties properties_from(arena *memory, const property *pairs, size_t count);
#define PROPERTIES(memory, ...) \
    properties_from(memory, (property[]){__VA_ARGS__}, COUNT_OF(((property[]){__VA_ARGS__})))

/* NULL if the key is absent. */
const char *properties_get(properties all, const char *key);

/* `base` with `changes` laid over it. A NULL value among the changes removes its key. */
properties properties_merge(arena *memory, properties base, properties changes);

/* Leaves out the pairs whose value is NULL. */
properties properties_without_nulls(arena *memory, properties all);

bool properties_equal(properties left, properties right);
