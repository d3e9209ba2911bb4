/* A sorted map from bytes to shared blocks (memory.h), whose versions share their structure.
 * A copy costs nothing, and a change costs O(log n) and leaves every copy as it was.
 * Copies may be used from different threads. A zeroed tree is empty. */
#pragma once

#include "lib/base/base.h"

typedef struct {
    struct tree_node *root;
    size_t count;
} tree;

MUST_USE tree tree_copy(tree original);
void tree_release(tree *map);
#define tree_release_at tree_release

/* Borrowed from the tree; NULL if the key is absent. */
const void *tree_get(tree map, slice key);
/* Copies the key, and takes a reference of its own to the value, which is not NULL. */
void tree_put(tree *map, slice key, const void *shared);
/* Does nothing if the key is absent. */
void tree_remove(tree *map, slice key);
/* The value with the greatest key, or NULL. */
const void *tree_last(tree map);

/* A key that sorts as the number does. Use it as SLICE_OF(key), or through TREE_KEY. */
typedef struct {
    uint8_t bytes[8];
} tree_number;
tree_number tree_number_key(uint64_t number);
#define TREE_KEY(number) ((slice){(tree_number[]){tree_number_key(number)} -> bytes, 8})

/* for (tree_cursor at = tree_seek(map, first); tree_next(&at);) { ... at.key, at.value ... }
 * The version being walked must not change meanwhile: walk a copy to change the original. */
enum { TREE_HEIGHT_MAX = 64 };
typedef struct {
    slice key;
    const void *value;
    const struct tree_node *pending[TREE_HEIGHT_MAX];
    size_t depth;
} tree_cursor;

/* Before the first key that is not less than `first`. */
tree_cursor tree_seek(tree map, slice first);
static inline tree_cursor tree_start(tree map) {
    return tree_seek(map, (slice){0});
}
bool tree_next(tree_cursor *at);

/* Calls `visit`, in key order, for each key whose values are not the same block in both trees; an
 * absent value is NULL. What two versions of one tree share is skipped, and costs nothing. */
void tree_differences(tree before, tree after,
                      void (*visit)(void *context, const void *old_value, const void *new_value),
                      void *context);
