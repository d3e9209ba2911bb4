#include "lib/base/properties.h"

#include <stdlib.h>

static int by_key(const void *left, const void *right) {
    return strcmp(((const property *)left)->key, ((const property *)right)->key);
}

static int by_key_then_place(const void *left, const void *right) {
    const property *first = *(const property *const *)left;
    const property *second = *(const property *const *)right;
    int order = by_key(first, second);
    return order != 0 ? order : (first > second) - (first < second);
}

properties properties_from(arena *memory, const property *pairs, size_t count) {
    const property **order = ARENA_ARRAY(memory, const property *, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = &pairs[i];
    }
    qsort(order, count, sizeof(const property *), by_key_then_place);

    property *items = ARENA_ARRAY(memory, property, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || by_key(order[i], order[i + 1]) != 0) {
            items[kept++] = *order[i];
        }
    }
    return (properties){items, kept};
}

const char *properties_get(properties all, const char *key) {
    if (all.count == 0) {
        return NULL;
    }
    const property *found =
        bsearch(&(property){.key = key}, all.items, all.count, sizeof(property), by_key);
    return found == NULL ? NULL : found->value;
}

properties properties_merge(arena *memory, properties base, properties changes) {
    property *items = ARENA_ARRAY(memory, property, base.count + changes.count);
    size_t count = 0;
    size_t old = 0;
    for (size_t i = 0; i < changes.count; i++) {
        for (; old < base.count && by_key(&base.items[old], &changes.items[i]) <= 0; old++) {
            if (by_key(&base.items[old], &changes.items[i]) < 0) {
                items[count++] = base.items[old];
            }
        }
        if (changes.items[i].value != NULL) {
            items[count++] = changes.items[i];
        }
    }
    for (; old < base.count; old++) {
        items[count++] = base.items[old];
    }
    return (properties){items, count};
}

properties properties_without_nulls(arena *memory, properties all) {
    return properties_merge(memory, (properties){0}, all);
}

bool properties_equal(properties left, properties right) {
    if (left.count != right.count) {
        return false;
    }
    for (size_t i = 0; i < left.count; i++) {
        if (!text_equal(left.items[i].key, right.items[i].key) ||
            !text_equal(left.items[i].value, right.items[i].value)) {
            return false;
        }
    }
    return true;
}
