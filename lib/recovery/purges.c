#include "lib/recovery/purges.h"

#include "lib/recovery/labels.h"

/* NULL for no entry, and for another kind. */
static const StoredDroppedTableEntry *as_dropped(const StoredEntry *entry) {
    return entry != NULL && entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE
               ? entry->dropped_table
               : NULL;
}

static bool is_called_off(const directory *present, const StoredEntry *saved) {
    const StoredDroppedTableEntry *then = as_dropped(saved);
    return then != NULL && then->wants_purge && then->purge == NULL &&
           as_dropped(directory_get(present, saved->id)) == NULL;
}

status purges_carry_over(const directory *present, directory *restored) {
    SCOPED(tree_release) tree saved = tree_copy(restored->by_id);
    for (tree_cursor at = tree_start(saved); tree_next(&at);) {
        if (as_dropped(at.value) == NULL) {
            continue;
        }
        StoredEntry entry = *(const StoredEntry *)at.value;
        StoredDroppedTableEntry dropped = *entry.dropped_table;
        const StoredDroppedTableEntry *now = as_dropped(directory_get(present, entry.id));
        if (is_called_off(present, &entry)) {
            dropped.wants_purge = false;
        } else if (now != NULL && now->purge != NULL) {
            dropped.wants_purge = true;
            dropped.purge = now->purge;
        }
        entry.dropped_table = &dropped;
        TRY(directory_put(restored, &entry));
    }
    return OK;
}

text_list purges_warnings(arena *memory, const directory *present, const directory *saved) {
    text_list lines = {0};
    for (tree_cursor at = tree_start(saved->by_id); tree_next(&at);) {
        if (is_called_off(present, at.value)) {
            ARENA_PUSH(memory, lines.items, lines.count,
                       arena_printf(memory, "the purge of %s is called off, and any files stay",
                                    label_of_entry(memory, saved, at.value)));
        }
    }
    for (tree_cursor at = tree_start(present->by_id); tree_next(&at);) {
        const StoredDroppedTableEntry *now = as_dropped(at.value);
        const StoredDroppedTableEntry *then = as_dropped(tree_get(saved->by_id, at.key));
        if (now != NULL && now->purge != NULL && (then == NULL || then->purge == NULL)) {
            ARENA_PUSH(memory, lines.items, lines.count,
                       arena_printf(memory,
                                    "the purge of %s began after the backup, and its files do "
                                    "not come back",
                                    label_of_entry(memory, present, at.value)));
        }
    }
    return lines;
}
