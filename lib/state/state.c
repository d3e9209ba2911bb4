#include "lib/state/state.h"

#include "lib/proto/proto.h"

state state_copy(const state *original) {
    return (state){original->position, directory_copy(&original->entries),
                   tree_copy(original->heads), original->settings};
}

void state_release(state *current) {
    directory_release(&current->entries);
    tree_release(&current->heads);
}

static void release_held(void *held) {
    state_release(held);
}

state *state_hold(arena *memory, const state *original) {
    state *held = ARENA_NEW(memory, state);
    *held = state_copy(original);
    return arena_defer(memory, release_held, held);
}

const relation_head *state_head(const state *current, uint64_t entry_id) {
    return tree_get(current->heads, TREE_KEY(entry_id));
}

const StoredEntry *state_catalog(const state *current) {
    const StoredEntry *entry = directory_get(&current->entries, CATALOG_ENTRY_ID);
    bool live =
        entry != NULL && entry->kind_case == STORED_ENTRY__KIND_CATALOG && !entry->catalog->dropped;
    return live ? entry : NULL;
}

static void read_settings(state *current) {
    SCOPED(arena_release) arena scratch = {0};
    const StoredEntry *catalog = state_catalog(current);
    current->settings =
        settings_from(catalog == NULL ? (properties){0} : PROTO_MAP(&scratch, catalog, properties));
}

static bool is_relation(const StoredEntry *entry) {
    return entry != NULL && (entry->kind_case == STORED_ENTRY__KIND_TABLE ||
                             entry->kind_case == STORED_ENTRY__KIND_VIEW);
}

static status check_has_version(const state *current, uint64_t id) {
    REQUIRE(!is_relation(directory_get(&current->entries, id)) || state_head(current, id) != NULL,
            STORE_DAMAGED, "entry %" PRIu64 " has no version", id);
    return OK;
}

static status apply_version(state *current, const StoredRelationVersion *version,
                            decoding_time when, const relation *planned) {
    uint64_t id = version->entry_id;
    const StoredEntry *entry = directory_get(&current->entries, id);
    if (entry == NULL && id < current->entries.next_id) {
        return OK;
    }
    REQUIRE(is_relation(entry), STORE_DAMAGED, "entry %" PRIu64 " is no table or view", id);
    SCOPED(shared_release)
    const relation_head *next = planned == NULL ? NULL : head_of(id, planned);
    if (next == NULL) {
        TRY(status_wrap(head_advance(state_head(current, id), version, when, &next),
                        "entry %" PRIu64, id));
    }
    tree_put(&current->heads, TREE_KEY(id), next);
    return OK;
}

static status apply_directory_change(state *current, const StoredDirectoryChange *change) {
    if (change->kind_case == STORED_DIRECTORY_CHANGE__KIND_REMOVE_ID) {
        tree_remove(&current->heads, TREE_KEY(change->remove_id));
        return directory_remove(&current->entries, change->remove_id);
    }
    REQUIRE(change->kind_case == STORED_DIRECTORY_CHANGE__KIND_PUT, STORE_DAMAGED,
            "a directory change is empty");
    TRY(directory_put(&current->entries, change->put));
    if (change->put->id == CATALOG_ENTRY_ID) {
        read_settings(current);
    }
    return OK;
}

status state_apply(state *current, const StoredRecord *record, decoding_time when,
                   const relation *const *planned) {
    for (size_t i = 0; i < record->n_directory; i++) {
        TRY(apply_directory_change(current, record->directory[i]));
    }
    for (size_t i = 0; i < record->n_versions; i++) {
        TRY(apply_version(current, record->versions[i], when, planned == NULL ? NULL : planned[i]));
    }
    for (size_t i = 0; i < record->n_directory; i++) {
        if (record->directory[i]->kind_case == STORED_DIRECTORY_CHANGE__KIND_PUT) {
            TRY(check_has_version(current, record->directory[i]->put->id));
        }
    }
    current->position++;
    return OK;
}

StoredCheckpoint *state_store_directory(arena *memory, const state *current) {
    StoredCheckpoint *out = PROTO_NEW(memory, StoredCheckpoint);
    out->position = current->position;
    out->next_entry_id = current->entries.next_id;
    for (tree_cursor at = tree_start(current->entries.by_id); tree_next(&at);) {
        PROTO_PUSH(memory, out, entries, (StoredEntry *)at.value);
    }
    for (tree_cursor at = tree_start(current->heads); tree_next(&at);) {
        PROTO_PUSH(memory, out, versions, head_outline(memory, at.value));
    }
    return out;
}

status state_store_whole(arena *memory, const state *current, const segment_store *store,
                         StoredCheckpoint **out) {
    *out = state_store_directory(memory, current);
    for (size_t i = 0; i < (*out)->n_versions; i++) {
        TRY(head_store(memory, state_head(current, (*out)->versions[i]->entry_id), store,
                       (metadata_codec)current->settings.inline_codec, &(*out)->versions[i]));
    }
    return OK;
}

/* Versions and segments are both in id order, so each search goes on from the last. */
static status place_version(state *current, const StoredRelationVersion *version,
                            const state *similar, segment_list *tables) {
    uint64_t id = version->entry_id;
    while (tables->count > 0 && tables->items[0]->reference->tables->last < id) {
        *tables = (segment_list){tables->items + 1, tables->count - 1};
    }
    REQUIRE(tables->count > 0 && tables->items[0]->reference->tables->first <= id &&
                version->file_case == STORED_RELATION_VERSION__FILE_METADATA_LOCATION &&
                is_relation(directory_get(&current->entries, id)),
            STORE_DAMAGED, "entry %" PRIu64 " is in no table segment", id);
    const relation_head *known = similar == NULL ? NULL : state_head(similar, id);
    SCOPED(shared_release)
    const relation_head *head = head_at_rest(version, tables->items[0], known);
    tree_put(&current->heads, TREE_KEY(id), head);
    return OK;
}

status state_restore(const StoredCheckpoint *checkpoint, segment_list tables, const state *similar,
                     state *out) {
    *out = (state){.position = checkpoint->position};
    if (similar != NULL) {
        out->entries = directory_copy(&similar->entries);
    }
    TRY(directory_restore(&out->entries, checkpoint->entries, checkpoint->n_entries,
                          checkpoint->next_entry_id));
    read_settings(out);
    for (size_t i = 0; i < checkpoint->n_versions; i++) {
        const StoredRelationVersion *version = checkpoint->versions[i];
        TRY(version->inline_metadata_case ==
                    STORED_RELATION_VERSION__INLINE_METADATA_IN_TABLE_SEGMENT
                ? place_version(out, version, similar, &tables)
                : apply_version(out, version, DECODE_NOW, NULL));
    }
    for (size_t i = 0; i < checkpoint->n_entries; i++) {
        TRY(check_has_version(out, checkpoint->entries[i]->id));
    }
    return OK;
}
