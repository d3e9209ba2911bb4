#include "lib/iceberg/table/state.h"

#include <stdatomic.h>

#include "lib/iceberg/table/inline_list.h"
#include "lib/proto/proto.h"

enum { CLOCK_SKEW_MS_MAX = 60000 };

static void for_each_tree(table_metadata *table, void (*visit)(tree *)) {
    tree *trees[] = {
        &table->properties,       &table->snapshots,
        &table->snapshots_by_id,  &table->refs,
        &table->refs_by_snapshot, &table->snapshot_log.entries,
        &table->last_logged,      &table->metadata_log.entries,
        &table->statistics,       &table->partition_statistics,
        &table->encryption_keys,  &table->lists,
        &table->lists_by_serial,  &table->released_lists,
    };
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        visit(trees[i]);
    }
    for (definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        visit(&table->definitions[kind].by_id);
        visit(&table->definitions[kind].by_fingerprint);
    }
}

static void prefetch_tree(tree *map) {
    shared_prefetch(map->root);
}

static void retain_tree(tree *map) {
    *map = tree_copy(*map);
}

static void table_destroy(void *block) {
    table_metadata *table = block;
    shared_release(table->location);
    shared_release(table->other_json);
    for_each_tree(table, tree_release);
}

table_metadata *table_draft(arena *memory, const table_metadata *base) {
    static const table_metadata empty = {.format_version = FORMAT_VERSION_DEFAULT,
                                         .last_partition_id = PARTITION_ID_FIRST - 1};
    table_metadata *table = shared_new(sizeof *table, table_destroy);
    *table = base == NULL ? empty : *base;
    static atomic_uint_least64_t drafts;
    table->draft_number = atomic_fetch_add_explicit(&drafts, 1, memory_order_relaxed);
    for_each_tree(table, prefetch_tree);
    shared_retain(table->location);
    shared_retain(table->other_json);
    for_each_tree(table, retain_tree);
    return arena_hold(memory, table);
}

static slice with_nul(const char *text) {
    return (slice){(const uint8_t *)text, strlen(text) + 1};
}

static const char *share_text(const char *text) {
    slice bytes = with_nul(text);
    return memcpy(shared_new(bytes.size, NULL), bytes.data, bytes.size);
}

void table_set_text(const char **field, const char *text) {
    SHARED_REPLACE(*field, share_text(text));
}

const char *path_without_trailing_slash(arena *memory, const char *path) {
    char *copy = arena_text(memory, path);
    for (size_t size = strlen(copy); size > 1 && copy[size - 1] == '/'; size--) {
        if (size >= strlen("://") && text_equal(copy + size - strlen("://"), "://")) {
            break;
        }
        copy[size - 1] = '\0';
    }
    return copy;
}

uuid table_metadata_uuid(const table_metadata *table) {
    return table->id;
}

const char *table_metadata_location(const table_metadata *table) {
    return table->location;
}

const char *table_metadata_property(const table_metadata *table, const char *key) {
    return tree_get(table->properties, with_nul(key));
}

const char *table_metadata_folder(arena *memory, const table_metadata *table) {
    const char *chosen = table_metadata_property(table, "write.metadata.path");
    if (!text_is_empty(chosen)) {
        return path_without_trailing_slash(memory, chosen);
    }
    return TEXT_CONCAT(memory, table->location == NULL ? "" : table->location, "/metadata");
}

void table_set_property(table_metadata *table, const char *key, const char *value) {
    if (value == NULL) {
        tree_remove(&table->properties, with_nul(key));
        return;
    }
    SCOPED(shared_release) const char *copy = share_text(value);
    tree_put(&table->properties, with_nul(key), copy);
}

properties table_properties(arena *memory, const table_metadata *table) {
    property *items = ARENA_ARRAY(memory, property, table->properties.count);
    size_t count = 0;
    for (tree_cursor at = tree_start(table->properties); tree_next(&at);) {
        items[count++] = (property){(const char *)at.key.data, at.value};
    }
    return (properties){items, count};
}

void table_put_message(tree *map, slice key, const ProtobufCMessage *message) {
    SCOPED(shared_release) const void *copy = proto_share(message);
    tree_put(map, key, copy);
}

const snapshot *table_snapshot(const table_metadata *table, int64_t id) {
    return tree_get(table->snapshots_by_id, ID_KEY(id));
}

const ApiSnapshotRef *table_ref(const table_metadata *table, const char *name) {
    return tree_get(table->refs, slice_of_text(name));
}

ApiSnapshotRef table_branch_at(const table_metadata *table, const char *name, int64_t snapshot_id) {
    const ApiSnapshotRef *existing = table_ref(table, name);
    ApiSnapshotRef branch = existing != NULL ? *existing : (ApiSnapshotRef)API_SNAPSHOT_REF__INIT;
    branch.name = name;
    branch.type = API_REF_TYPE__REF_TYPE_BRANCH;
    branch.snapshot_id = snapshot_id;
    return branch;
}

/* The next of the refs to one snapshot, from a cursor over `refs_by_snapshot`. */
static const ApiSnapshotRef *next_ref_to(tree_cursor *at, int64_t snapshot_id) {
    const ApiSnapshotRef *ref = tree_next(at) ? at->value : NULL;
    return ref != NULL && ref->snapshot_id == snapshot_id ? ref : NULL;
}

bool table_is_branch_head(const table_metadata *table, int64_t snapshot_id) {
    tree_cursor at = tree_seek(table->refs_by_snapshot, ID_KEY(snapshot_id));
    const ApiSnapshotRef *ref = next_ref_to(&at, snapshot_id);
    while (ref != NULL && ref->type == API_REF_TYPE__REF_TYPE_TAG) {
        ref = next_ref_to(&at, snapshot_id);
    }
    return ref != NULL;
}

tree table_chosen_snapshots(const table_metadata *table, snapshot_choice choice) {
    if (choice == SNAPSHOTS_ALL) {
        return tree_copy(table->snapshots);
    }
    tree chosen = {0};
    for (tree_cursor at = tree_start(table->refs); tree_next(&at);) {
        const snapshot *head =
            table_snapshot(table, ((const ApiSnapshotRef *)at.value)->snapshot_id);
        tree_put(&chosen, TREE_KEY(head->ordinal), head);
    }
    return chosen;
}

void table_add_snapshot(table_metadata *table, const snapshot_draft *draft) {
    const snapshot *last = tree_last(table->snapshots);
    SCOPED(shared_release)
    const snapshot *made = snapshot_new(draft, last == NULL ? 0 : last->ordinal + 1);
    tree_put(&table->snapshots, TREE_KEY(made->ordinal), made);
    tree_put(&table->snapshots_by_id, ID_KEY(made->numbers.id), made);
}

void table_remove_snapshot(table_metadata *table, int64_t id) {
    SCOPED(tree_release) tree refs = tree_copy(table->refs_by_snapshot);
    tree_cursor at = tree_seek(refs, ID_KEY(id));
    for (const ApiSnapshotRef *ref = next_ref_to(&at, id); ref != NULL;
         ref = next_ref_to(&at, id)) {
        table_remove_ref(table, ref->name);
    }
    table_remove_list(table, id);
    tree_remove(&table->released_lists, ID_KEY(id));
    tree_remove(&table->statistics, ID_KEY(id));
    tree_remove(&table->partition_statistics, ID_KEY(id));
    tree_remove(&table->snapshots, TREE_KEY(table_snapshot(table, id)->ordinal));
    tree_remove(&table->snapshots_by_id, ID_KEY(id));
}

static buffer snapshot_and_name(const ApiSnapshotRef *ref) {
    buffer key = {0};
    buffer_append(&key, ID_KEY(ref->snapshot_id));
    buffer_append_text(&key, ref->name);
    return key;
}

void table_set_ref(table_metadata *table, const ApiSnapshotRef *ref) {
    SCOPED(shared_release) const ApiSnapshotRef *copy = PROTO_SHARE(ref);
    SCOPED(buffer_release) buffer key = snapshot_and_name(copy);
    table_remove_ref(table, copy->name);
    tree_put(&table->refs, slice_of_text(copy->name), copy);
    tree_put(&table->refs_by_snapshot, buffer_slice(&key), copy);
}

void table_remove_ref(table_metadata *table, const char *name) {
    SCOPED(shared_release) const ApiSnapshotRef *ref = shared_retain(table_ref(table, name));
    if (ref != NULL) {
        SCOPED(buffer_release) buffer key = snapshot_and_name(ref);
        tree_remove(&table->refs_by_snapshot, buffer_slice(&key));
        tree_remove(&table->refs, slice_of_text(ref->name));
    }
}

static const log_entry *history_append(history *log, int64_t timestamp_ms, int64_t snapshot_id,
                                       slice file) {
    SCOPED(shared_release) log_entry *entry = shared_new(sizeof *entry + file.size, NULL);
    *entry = (log_entry){log->next_ordinal++, timestamp_ms, snapshot_id};
    if (file.size > 0) {
        memcpy(entry->file, file.data, file.size);
    }
    tree_put(&log->entries, TREE_KEY(entry->ordinal), entry);
    return entry;
}

void table_log_snapshot(table_metadata *table, int64_t timestamp_ms, int64_t snapshot_id) {
    const log_entry *entry =
        history_append(&table->snapshot_log, timestamp_ms, snapshot_id, (slice){0});
    tree_put(&table->last_logged, ID_KEY(snapshot_id), entry);
    if (table_snapshot(table, snapshot_id) == NULL) {
        table->snapshot_log_sound_from = table->snapshot_log.next_ordinal;
    }
}

void table_log_file(table_metadata *table, int64_t timestamp_ms, const char *file) {
    history_append(&table->metadata_log, timestamp_ms, 0, with_nul(file));
}

void table_trim_snapshot_log(table_metadata *table, uint64_t count) {
    history *log = &table->snapshot_log;
    for (; count > 0; count--) {
        const log_entry *entry = tree_get(log->entries, TREE_KEY(history_first_ordinal(log)));
        if (tree_get(table->last_logged, ID_KEY(entry->snapshot_id)) == entry) {
            tree_remove(&table->last_logged, ID_KEY(entry->snapshot_id));
        }
        tree_remove(&log->entries, TREE_KEY(entry->ordinal));
    }
}

void table_trim_metadata_log(table_metadata *table, uint64_t count) {
    history *log = &table->metadata_log;
    for (; count > 0; count--) {
        tree_remove(&log->entries, TREE_KEY(history_first_ordinal(log)));
    }
}

bool time_goes_back(int64_t earlier_ms, int64_t later_ms) {
    return later_ms < earlier_ms &&
           (uint64_t)wrapping_subtract(earlier_ms, later_ms) > CLOCK_SKEW_MS_MAX;
}
