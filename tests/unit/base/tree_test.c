#include "lib/base/tree.h"

#include <stdlib.h>

#include "tests/unit/harness.h"

enum { KEYS = 300, VERSIONS = 40 };

static void check_matches(tree map, const int *model) {
    tree_cursor at = tree_start(map);
    size_t count = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        const int *found = tree_get(map, TREE_KEY(key));
        CHECK_INT(found == NULL ? 0 : *found, model[key]);
        if (found != NULL) {
            CHECK(tree_next(&at) && at.value == found && slice_equal(at.key, TREE_KEY(key)));
            count++;
        }
    }
    CHECK(!tree_next(&at));
    CHECK_INT(map.count, count);
}

static void put_number(tree *map, uint64_t key, int number) {
    SCOPED(shared_release) int *value = shared_new(sizeof *value, NULL);
    *value = number;
    tree_put(map, TREE_KEY(key), value);
}

TEST(every_version_keeps_its_own_content) {
    static int models[VERSIONS][KEYS];
    tree versions[VERSIONS] = {0};
    unsigned seed = 1;
    for (int version = 1; version < VERSIONS; version++) {
        int parent = rand_r(&seed) % 4 == 0 ? rand_r(&seed) % version : version - 1;
        versions[version] = tree_copy(versions[parent]);
        memcpy(models[version], models[parent], sizeof models[0]);
        for (int change = 1; change <= 100; change++) {
            uint64_t key = (uint64_t)rand_r(&seed) % KEYS;
            models[version][key] = rand_r(&seed) % 3 == 0 ? 0 : change;
            if (models[version][key] == 0) {
                tree_remove(&versions[version], TREE_KEY(key));
            } else {
                put_number(&versions[version], key, change);
            }
        }
    }
    for (int version = 0; version < VERSIONS; version++) {
        check_matches(versions[version], models[version]);
        tree_release(&versions[version]);
    }
}

TEST(seeking_finds_the_next_key_in_a_tree_filled_in_order) {
    SCOPED(tree_release) tree map = {0};
    for (int key = 0; key < 100000; key += 2) {
        put_number(&map, (uint64_t)key, key);
    }
    tree_cursor at = tree_seek(map, TREE_KEY(501));
    CHECK(tree_next(&at));
    CHECK_INT(*(const int *)at.value, 502);
    CHECK_INT(*(const int *)tree_last(map), 99998);
}

static void count_difference(void *context, const void *old_value, const void *new_value) {
    size_t *counts = context;
    counts[(old_value != NULL) + (2 * (new_value != NULL))]++;
}

TEST(differences_are_the_keys_removed_added_and_replaced) {
    const void *first = arena_hold(memory, shared_new(1, NULL));
    const void *second = arena_hold(memory, shared_new(1, NULL));
    SCOPED(tree_release) tree before = {0};
    for (uint64_t key = 0; key < 2000; key += 2) {
        tree_put(&before, TREE_KEY(key), first);
    }
    SCOPED(tree_release) tree after = tree_copy(before);
    for (uint64_t key = 0; key < 2000; key += 100) {
        tree_remove(&after, TREE_KEY(key));
        tree_put(&after, TREE_KEY(key + 31), first);
        tree_put(&after, TREE_KEY(key + 33), first);
        tree_put(&after, TREE_KEY(key + 60), first);
    }
    tree_put(&after, TREE_KEY(1998), second);
    size_t counts[4] = {0};
    tree_differences(before, after, count_difference, counts);
    CHECK_INT(counts[1], 20);
    CHECK_INT(counts[2], 40);
    CHECK_INT(counts[3], 1);
}
