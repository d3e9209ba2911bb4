#include "lib/iceberg/table/codec.h"
#include "lib/iceberg/table/inline_list.h"
#include "lib/proto/proto.h"

static path_habit manifest_habit(arena *memory, const snapshot *owner) {
    return (path_habit){path_folder(memory, snapshot_manifest_list(memory, owner)), PATH_MANIFEST,
                        0};
}

typedef struct {
    arena *memory;
    const snapshot_numbers *owner;
    path_habit habit;
    StoredInlineListDelta *stored;
} list_encoding;

static StoredInlineManifest *encode_entry(const list_encoding *encoding,
                                          const ApiManifestFile *entry) {
    StoredInlineManifest *stored = PROTO_NEW(encoding->memory, StoredInlineManifest);
    stored->path = path_encode(encoding->memory, encoding->habit, entry->manifest_path);
    stored->entry = entry_abridge(encoding->memory, entry, encoding->owner);
    stored->is_literal = !proto_equal(
        &entry_expand(encoding->memory, stored->entry, encoding->owner)->base, &entry->base);
    if (stored->is_literal) {
        *stored->entry = *entry;
    }
    stored->entry->manifest_path = "";
    return stored;
}

static void encode_difference(void *context, const void *old_value, const void *new_value) {
    const list_encoding *encoding = context;
    const ApiManifestFile *old = old_value;
    const ApiManifestFile *entry = new_value;
    if (entry == NULL) {
        PROTO_PUSH(encoding->memory, encoding->stored, removed,
                   path_encode(encoding->memory, encoding->habit, old->manifest_path));
    } else if (old == NULL || !proto_equal(&old->base, &entry->base)) {
        PROTO_PUSH(encoding->memory, encoding->stored, added, encode_entry(encoding, entry));
    }
}

StoredInlineListDelta *inline_list_encode(arena *memory, const table_metadata *table,
                                          const inline_list *last, uint64_t last_serial,
                                          const inline_list *list) {
    const snapshot *owner = table_snapshot(table, list->snapshot_id);
    StoredInlineListDelta *stored = PROTO_NEW(memory, StoredInlineListDelta);
    list_encoding encoding = {memory, &owner->numbers, manifest_habit(memory, owner), stored};
    const inline_list *start = inline_list_nearest(table, last, list);
    if (start != NULL) {
        tree_differences(start->entries, list->entries, encode_difference, &encoding);
    }
    if (start == NULL || stored->n_added + stored->n_removed > list->entries.count) {
        stored->n_added = stored->n_removed = 0;
        stored->start_case = STORED_INLINE_LIST_DELTA__START_FROM_NOTHING;
        stored->from_nothing = true;
        tree_differences((tree){0}, list->entries, encode_difference, &encoding);
    } else if (!owner->numbers.has_parent || start->snapshot_id != owner->numbers.parent_id) {
        stored->start_case = STORED_INLINE_LIST_DELTA__START_FROM_SNAPSHOT_ID;
        stored->from_snapshot_id = start->snapshot_id;
    }
    if (owner != tree_last(table->snapshots)) {
        stored->snapshot_case = STORED_INLINE_LIST_DELTA__SNAPSHOT_SNAPSHOT_ID;
        stored->snapshot_id = list->snapshot_id;
    }
    bool is_usual = list->serial == inline_list_next_serial(last_serial, &owner->numbers);
    stored->serial_step = is_usual ? 0 : list->serial - last_serial;
    stored->format_version =
        list->format_version == table->format_version ? 0 : list->format_version;
    return stored;
}

static status decode_entries(arena *memory, const snapshot *owner,
                             const StoredInlineListDelta *stored, inline_list *list) {
    path_habit habit = manifest_habit(memory, owner);
    for (size_t i = 0; i < stored->n_removed; i++) {
        const char *path = NULL;
        TRY(path_decode(memory, habit, stored->removed[i], &path));
        REQUIRE(inline_list_find(list, path) != NULL, STORE_DAMAGED,
                "a list has no manifest %s to remove", path);
        inline_list_remove(list, path);
    }
    for (size_t i = 0; i < stored->n_added; i++) {
        const StoredInlineManifest *added = stored->added[i];
        REQUIRE(added->entry != NULL, STORE_DAMAGED, "a list's entry is empty");
        ApiManifestFile entry = *(
            added->is_literal ? added->entry : entry_expand(memory, added->entry, &owner->numbers));
        TRY(path_decode(memory, habit, added->path, &entry.manifest_path));
        inline_list_put(list, &entry);
    }
    return OK;
}

status inline_list_decode(arena *memory, const table_metadata *table,
                          const StoredInlineListDelta *stored, const inline_list **out) {
    const snapshot *owner = stored->snapshot_case == STORED_INLINE_LIST_DELTA__SNAPSHOT_SNAPSHOT_ID
                                ? table_snapshot(table, stored->snapshot_id)
                                : tree_last(table->snapshots);
    REQUIRE(owner != NULL && table_list(table, owner->numbers.id) == NULL, STORE_DAMAGED,
            "an inline list has no snapshot of its own");
    const inline_list *start = NULL;
    if (stored->start_case != STORED_INLINE_LIST_DELTA__START_FROM_NOTHING) {
        bool is_given = stored->start_case == STORED_INLINE_LIST_DELTA__START_FROM_SNAPSHOT_ID;
        start = table_list(table, is_given ? stored->from_snapshot_id : owner->numbers.parent_id);
        REQUIRE(start != NULL, STORE_DAMAGED, "an inline list builds on one that is missing");
    }
    inline_list *list = inline_list_draft(memory, start);
    list->snapshot_id = owner->numbers.id;
    list->serial = stored->serial_step == 0
                       ? inline_list_next_serial(table->last_list_serial, &owner->numbers)
                       : table->last_list_serial + stored->serial_step;
    list->format_version =
        stored->format_version == 0 ? table->format_version : stored->format_version;
    REQUIRE(list->serial > table->last_list_serial && list->format_version >= 1 &&
                list->format_version <= table->format_version,
            STORE_DAMAGED, "an inline list's serial or format version is out of range");
    *out = list;
    return decode_entries(memory, owner, stored, list);
}
