#include "lib/iceberg/table/inline_list.h"

#include <sodium.h>
#include <stdlib.h>

/* Serials follow the clock, leaving this much room in each millisecond. They then keep rising even
 * when a table is read back from a metadata.json, which has none. */
enum { SERIALS_PER_MS = 1024 };

static void inline_list_destroy(void *block) {
    tree_release(&((inline_list *)block)->entries);
}

inline_list *inline_list_draft(arena *memory, const inline_list *start) {
    inline_list *list = shared_new(sizeof *list, inline_list_destroy);
    if (start != NULL) {
        list->entries = tree_copy(start->entries);
        list->live = start->live;
    }
    return arena_hold(memory, list);
}

/* Every version copies some nodes with their keys, and a path is ten times the size of its hash. */
static uuid hash_of(const char *path) {
    uuid hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const uint8_t *)path, strlen(path), NULL, 0);
    return hash;
}

static bool holds_deletes(const ApiManifestFile *entry) {
    return entry->content == API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES;
}

static void add_to(int64_t *sum, int64_t amount, bool subtracts) {
    *sum = subtracts ? wrapping_subtract(*sum, amount) : wrapping_add(*sum, amount);
}

static void count(live_counts *live, const ApiManifestFile *entry, bool subtracts) {
    if (!entry->optional_added_files_count_case || !entry->optional_existing_files_count_case ||
        !entry->optional_added_rows_count_case || !entry->optional_existing_rows_count_case) {
        add_to(&live->uncounted, 1, subtracts);
        return;
    }
    int64_t files = (int64_t)entry->added_files_count + entry->existing_files_count;
    add_to(holds_deletes(entry) ? &live->delete_files : &live->data_files, files, subtracts);
    if (!holds_deletes(entry)) {
        add_to(&live->records, wrapping_add(entry->added_rows_count, entry->existing_rows_count),
               subtracts);
    }
}

const ApiManifestFile *inline_list_find(const inline_list *list, const char *path) {
    uuid key = hash_of(path);
    return tree_get(list->entries, SLICE_OF(key));
}

void inline_list_put(inline_list *list, const ApiManifestFile *entry) {
    uuid key = hash_of(entry->manifest_path);
    const ApiManifestFile *replaced = tree_get(list->entries, SLICE_OF(key));
    if (replaced != NULL) {
        count(&list->live, replaced, true);
    }
    count(&list->live, entry, false);
    table_put_message(&list->entries, SLICE_OF(key), &entry->base);
}

void inline_list_remove(inline_list *list, const char *path) {
    uuid key = hash_of(path);
    const ApiManifestFile *removed = tree_get(list->entries, SLICE_OF(key));
    if (removed != NULL) {
        count(&list->live, removed, true);
        tree_remove(&list->entries, SLICE_OF(key));
    }
}

static int in_file_order(const void *left, const void *right) {
    const ApiManifestFile *first = *(const ApiManifestFile *const *)left;
    const ApiManifestFile *second = *(const ApiManifestFile *const *)right;
    if (holds_deletes(first) != holds_deletes(second)) {
        return holds_deletes(first) ? 1 : -1;
    }
    if (first->sequence_number != second->sequence_number) {
        return first->sequence_number < second->sequence_number ? 1 : -1;
    }
    return strcmp(first->manifest_path, second->manifest_path);
}

manifest_list inline_list_entries(arena *memory, const inline_list *list) {
    manifest_list all = {ARENA_ARRAY(memory, ApiManifestFile *, list->entries.count), 0};
    for (tree_cursor at = tree_start(list->entries); tree_next(&at);) {
        all.items[all.count++] = (ApiManifestFile *)at.value;
    }
    qsort(all.items, all.count, sizeof(ApiManifestFile *), in_file_order);
    return all;
}

uint64_t inline_list_next_serial(uint64_t last_serial, const snapshot_numbers *owner) {
    int64_t time_ms = MIN(MAX(owner->timestamp_ms, 0), INT64_MAX / SERIALS_PER_MS);
    return MAX(last_serial + 1, (uint64_t)time_ms * SERIALS_PER_MS);
}

manifest_list_snapshot manifest_list_owner(const snapshot_numbers *numbers,
                                           int32_t format_version) {
    return (manifest_list_snapshot){
        .format_version = format_version,
        .snapshot_id = numbers->id,
        .has_parent = numbers->has_parent,
        .parent_snapshot_id = numbers->parent_id,
        .sequence_number = numbers->sequence_number,
        .first_row_id = numbers->first_row_id,
    };
}

status inline_list_write(const inline_list *list, const snapshot_numbers *owner, const char *path,
                         buffer *out) {
    SCOPED(arena_release) arena scratch = {0};
    manifest_list_snapshot header = manifest_list_owner(owner, list->format_version);
    return manifest_list_write(inline_list_entries(&scratch, list), &header,
                               uuid_derive((uuid){0}, slice_of_text(path)), out);
}

const inline_list *table_list(const table_metadata *table, int64_t snapshot_id) {
    return tree_get(table->lists, ID_KEY(snapshot_id));
}

void table_add_list(table_metadata *table, const inline_list *list) {
    tree_put(&table->lists, ID_KEY(list->snapshot_id), list);
    tree_put(&table->lists_by_serial, TREE_KEY(list->serial), list);
    table->last_list_serial = list->serial;
}

void table_remove_list(table_metadata *table, int64_t snapshot_id) {
    const inline_list *list = table_list(table, snapshot_id);
    if (list != NULL) {
        tree_remove(&table->lists_by_serial, TREE_KEY(list->serial));
        tree_remove(&table->lists, ID_KEY(snapshot_id));
    }
}

/* The newest list stays even when no branch is at it: after a stock engine's commit, the list that
 * it wrote is stored as a difference from that one. */
void table_release_lists(table_metadata *table, uint64_t through) {
    SCOPED(tree_release) tree lists = tree_copy(table->lists_by_serial);
    const inline_list *newest = tree_last(lists);
    table->lists_written_through = through;
    for (tree_cursor at = tree_start(lists); tree_next(&at);) {
        const inline_list *list = at.value;
        if (list->serial > through || list == newest) {
            break;
        }
        if (!table_is_branch_head(table, list->snapshot_id)) {
            tree_put(&table->released_lists, ID_KEY(list->snapshot_id),
                     table_snapshot(table, list->snapshot_id));
            table_remove_list(table, list->snapshot_id);
        }
    }
}

const inline_list *inline_list_nearest(const table_metadata *table, const inline_list *last,
                                       const inline_list *list) {
    const snapshot_numbers *owner = &table_snapshot(table, list->snapshot_id)->numbers;
    const inline_list *of_parent = owner->has_parent ? table_list(table, owner->parent_id) : NULL;
    return of_parent != NULL && of_parent->serial < list->serial ? of_parent : last;
}
