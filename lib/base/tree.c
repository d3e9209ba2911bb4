/* An AVL tree that copies the nodes on a changed path, unless no other version can see them. */
#include "lib/base/tree.h"

#include <endian.h>

typedef struct tree_node node;
struct tree_node {
    node *child[2];
    const void *value;
    uint32_t key_size;
    int32_t height;
    uint8_t key[];
};

static slice key_of(const node *at) {
    return (slice){at->key, at->key_size};
}

/* As slice_compare. Most keys are numbers or hashes, which their first word decides. */
static int compare(slice key, const node *at) {
    uint64_t words[2];
    if (key.size >= sizeof *words && at->key_size >= sizeof *words) {
        memcpy(&words[0], key.data, sizeof *words);
        memcpy(&words[1], at->key, sizeof *words);
        if (words[0] != words[1]) {
            return be64toh(words[0]) < be64toh(words[1]) ? -1 : 1;
        }
    }
    return slice_compare(key, key_of(at));
}

static void prefetch_parts(const node *at) {
    shared_prefetch(at->child[0]);
    shared_prefetch(at->child[1]);
    shared_prefetch(at->value);
}

static void node_destroy(void *block) {
    node *at = block;
    prefetch_parts(at);
    shared_release(at->child[0]);
    shared_release(at->child[1]);
    shared_release(at->value);
}

static node *node_new(slice key, const void *value) {
    ASSERT(key.size <= UINT32_MAX);
    node *made = shared_new(sizeof *made + key.size, node_destroy);
    made->value = shared_retain(value);
    made->key_size = (uint32_t)key.size;
    made->height = 1;
    if (key.size > 0) {
        memcpy(made->key, key.data, key.size);
    }
    return made;
}

/* Like every function below that returns a node, it consumes the reference that it is given. */
static node *writable(node *at) {
    if (shared_is_unique(at)) {
        return at;
    }
    prefetch_parts(at);
    node *copy = node_new(key_of(at), at->value);
    copy->child[0] = shared_retain(at->child[0]);
    copy->child[1] = shared_retain(at->child[1]);
    copy->height = at->height;
    shared_release(at);
    return copy;
}

static int32_t height_of(const node *at) {
    return at == NULL ? 0 : at->height;
}

static node *measured(node *at) {
    at->height = 1 + MAX(height_of(at->child[0]), height_of(at->child[1]));
    return at;
}

static node *lift_child(node *at, int side) {
    at = writable(at);
    node *lifted = writable(at->child[side]);
    at->child[side] = lifted->child[!side];
    lifted->child[!side] = measured(at);
    return measured(lifted);
}

static node *balanced(node *at) {
    int32_t lean = height_of(at->child[1]) - height_of(at->child[0]);
    if (lean >= -1 && lean <= 1) {
        return measured(at);
    }
    int side = lean > 0;
    node *taller = at->child[side];
    ASSERT(taller != NULL);
    if (height_of(taller->child[!side]) > height_of(taller->child[side])) {
        at->child[side] = lift_child(taller, !side);
    }
    return lift_child(at, side);
}

static node *put(node *at, slice key, const void *value, size_t *count) {
    if (at == NULL) {
        (*count)++;
        return node_new(key, value);
    }
    int order = compare(key, at);
    at = writable(at);
    if (order == 0) {
        SHARED_REPLACE(at->value, shared_retain(value));
        return at;
    }
    at->child[order > 0] = put(at->child[order > 0], key, value, count);
    return balanced(at);
}

static node *detach_first(node *at, node **first) {
    at = writable(at);
    if (at->child[0] == NULL) {
        *first = at;
        return TAKE(at->child[1]);
    }
    at->child[0] = detach_first(at->child[0], first);
    return balanced(at);
}

static node *remove_present(node *at, slice key) {
    int order = compare(key, at);
    at = writable(at);
    if (order != 0) {
        at->child[order > 0] = remove_present(at->child[order > 0], key);
        return balanced(at);
    }
    node *left = TAKE(at->child[0]);
    node *right = TAKE(at->child[1]);
    shared_release(at);
    if (right == NULL) {
        return left;
    }
    node *successor = NULL;
    right = detach_first(right, &successor);
    successor->child[0] = left;
    successor->child[1] = right;
    return balanced(successor);
}

tree tree_copy(tree original) {
    return (tree){shared_retain(original.root), original.count};
}

void tree_release(tree *map) {
    shared_release(map->root);
    *map = (tree){0};
}

const void *tree_get(tree map, slice key) {
    for (const node *at = map.root; at != NULL;) {
        int order = compare(key, at);
        if (order == 0) {
            return at->value;
        }
        at = at->child[order > 0];
    }
    return NULL;
}

void tree_put(tree *map, slice key, const void *shared) {
    ASSERT(shared != NULL);
    map->root = put(map->root, key, shared, &map->count);
}

void tree_remove(tree *map, slice key) {
    if (tree_get(*map, key) != NULL) {
        map->root = remove_present(map->root, key);
        map->count--;
    }
}

const void *tree_last(tree map) {
    const void *value = NULL;
    for (const node *at = map.root; at != NULL; at = at->child[1]) {
        value = at->value;
    }
    return value;
}

tree_number tree_number_key(uint64_t number) {
    tree_number key;
    memcpy(key.bytes, &(uint64_t){htobe64(number)}, sizeof key.bytes);
    return key;
}

tree_cursor tree_seek(tree map, slice first) {
    tree_cursor cursor = {0};
    for (const node *at = map.root; at != NULL;) {
        bool wanted = compare(first, at) <= 0;
        if (wanted) {
            cursor.pending[cursor.depth++] = at;
        }
        at = at->child[!wanted];
    }
    return cursor;
}

bool tree_next(tree_cursor *at) {
    if (at->depth == 0) {
        return false;
    }
    const node *current = at->pending[--at->depth];
    at->key = key_of(current);
    at->value = current->value;
    for (const node *below = current->child[1]; below != NULL; below = below->child[0]) {
        at->pending[at->depth++] = below;
    }
    return true;
}

static const node *upcoming(const tree_cursor *at) {
    return at->depth == 0 ? NULL : at->pending[at->depth - 1];
}

void tree_differences(tree before, tree after,
                      void (*visit)(void *context, const void *old_value, const void *new_value),
                      void *context) {
    tree_cursor left = tree_start(before);
    tree_cursor right = tree_start(after);
    while (left.depth > 0 || right.depth > 0) {
        const node *first = upcoming(&left);
        const node *second = upcoming(&right);
        if (first == second) {
            /* Passes over the node, and over its right subtree too. */
            left.depth--;
            right.depth--;
            continue;
        }
        int order = first == NULL    ? 1
                    : second == NULL ? -1
                                     : slice_compare(key_of(first), key_of(second));
        const void *old_value = order <= 0 && tree_next(&left) ? left.value : NULL;
        const void *new_value = order >= 0 && tree_next(&right) ? right.value : NULL;
        if (old_value != new_value) {
            visit(context, old_value, new_value);
        }
    }
}
