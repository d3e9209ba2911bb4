/* The files that a table names, and those that are derived from its inline lists. */
#include "lib/iceberg/table/inline_list.h"
#include "lib/json/json.h"

table_inline_list_set table_inline_lists(arena *memory, const table_metadata *table,
                                         uint64_t after) {
    table_inline_list_set found = {0};
    after = MAX(after, table->lists_written_through);
    for (tree_cursor at = tree_seek(table->lists_by_serial, TREE_KEY(after)); tree_next(&at);) {
        const inline_list *list = at.value;
        if (list->serial > after) {
            const char *path =
                snapshot_manifest_list(memory, table_snapshot(table, list->snapshot_id));
            ARENA_PUSH(
                memory, found.items, found.count,
                (table_inline_list){list->serial, list->snapshot_id, path, list->entries.count});
        }
    }
    return found;
}

bool table_has_list(const table_metadata *table, uint64_t serial, const char *path) {
    SCOPED(arena_release) arena scratch = {0};
    const inline_list *list = tree_get(table->lists_by_serial, TREE_KEY(serial));
    return list != NULL &&
           text_equal(path,
                      snapshot_manifest_list(&scratch, table_snapshot(table, list->snapshot_id)));
}

size_t table_held_list_weight(const table_metadata *table) {
    const inline_list *newest = tree_last(table->lists_by_serial);
    return newest == NULL ? 0 : table->lists_by_serial.count * newest->entries.count;
}

bool table_inline_entries(arena *memory, const table_metadata *table, int64_t snapshot_id,
                          manifest_list *out) {
    const inline_list *list = table_list(table, snapshot_id);
    if (list != NULL) {
        *out = inline_list_entries(memory, arena_hold(memory, shared_retain(list)));
    }
    return list != NULL;
}

status table_render_list(const table_metadata *table, int64_t snapshot_id, buffer *out) {
    SCOPED(arena_release) arena scratch = {0};
    const inline_list *list = table_list(table, snapshot_id);
    REQUIRE(list != NULL, FILE_NOT_FOUND, "Snapshot %" PRId64 " has no inline manifest list",
            snapshot_id);
    const snapshot *owner = table_snapshot(table, snapshot_id);
    return inline_list_write(list, &owner->numbers, snapshot_manifest_list(&scratch, owner), out);
}

bool table_has_mixed_lists(const table_metadata *table) {
    size_t committed_inline = table->lists.count + table->released_lists.count;
    return committed_inline > 0 && committed_inline < table->snapshots.count;
}

typedef struct {
    arena *memory;
    json_t *seen;
    table_files files;
} file_listing;

static void note(file_listing *listing, text_list *paths, const char *path) {
    if (json_object_get(listing->seen, path) == NULL) {
        json_object_set_new_nocheck(listing->seen, path, json_true());
        ARENA_PUSH(listing->memory, paths->items, paths->count, arena_text(listing->memory, path));
    }
}

static void note_manifest(void *context, UNUSED const void *old_value, const void *new_value) {
    file_listing *listing = context;
    if (new_value != NULL) {
        note(listing, &listing->files.manifests,
             ((const ApiManifestFile *)new_value)->manifest_path);
    }
}

static void note_snapshot(file_listing *listing, const table_metadata *table,
                          const snapshot *kept) {
    SCOPED(arena_release) arena scratch = {0};
    table_files *files = &listing->files;
    const char *path = snapshot_manifest_list(&scratch, kept);
    if (!text_is_empty(path)) {
        note(listing,
             table_list(table, kept->numbers.id) != NULL ? &files->inline_lists
                                                         : &files->list_files,
             path);
    }
    for (size_t i = 0; kept->extras != NULL && i < kept->extras->n_manifests; i++) {
        note(listing, &files->manifests, kept->extras->manifests[i]);
    }
}

table_files table_metadata_files(arena *memory, const table_metadata *table) {
    SCOPED(arena_release) arena scratch = {0};
    file_listing listing = {memory, json_hold(&scratch, json_object()), {{0}, {0}, {0}, {0}}};
    for (tree_cursor at = tree_start(table->snapshots); tree_next(&at);) {
        note_snapshot(&listing, table, at.value);
    }
    const inline_list *last = NULL;
    for (tree_cursor at = tree_start(table->lists_by_serial); tree_next(&at); last = at.value) {
        const inline_list *list = at.value;
        const inline_list *noted = inline_list_nearest(table, last, list);
        tree_differences(noted == NULL ? (tree){0} : noted->entries, list->entries, note_manifest,
                         &listing);
    }
    text_list *others = &listing.files.others;
    for (tree_cursor at = tree_start(table->metadata_log.entries); tree_next(&at);) {
        note(&listing, others, ((const log_entry *)at.value)->file);
    }
    for (tree_cursor at = tree_start(table->statistics); tree_next(&at);) {
        note(&listing, others, ((const ApiStatisticsFile *)at.value)->statistics_path);
    }
    for (tree_cursor at = tree_start(table->partition_statistics); tree_next(&at);) {
        note(&listing, others, ((const ApiPartitionStatisticsFile *)at.value)->statistics_path);
    }
    return listing.files;
}
