#include "lib/state/state.h"

#include "lib/proto/proto.h"

state state_copy(const state *original) {
    return (state){original->position, directory_copy(&original->entries),
                   tree_copy(original->relations), original->settings};
}

void state_release(state *current) {
    directory_release(&current->entries);
    tree_release(&current->relations);
}

static void release_held(void *held) {
    state_release(held);
}

state *state_hold(arena *memory, const state *original) {
    state *held = ARENA_NEW(memory, state);
    *held = state_copy(original);
    return arena_defer(memory, release_held, held);
}

const relation *state_relation(const state *current, uint64_t entry_id) {
    return tree_get(current->relations, TREE_KEY(entry_id));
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
    REQUIRE(!is_relation(directory_get(&current->entries, id)) ||
                state_relation(current, id) != NULL,
            STORE_DAMAGED, "entry %" PRIu64 " has no version", id);
    return OK;
}

static status apply_version(state *current, const StoredRelationVersion *version) {
    uint64_t id = version->entry_id;
    const StoredEntry *entry = directory_get(&current->entries, id);
    if (entry == NULL && id < current->entries.next_id) {
        return OK;
    }
    REQUIRE(is_relation(entry), STORE_DAMAGED, "entry %" PRIu64 " is no table or view", id);
    SCOPED(arena_release) arena scratch = {0};
    const relation *next = NULL;
    TRY(status_wrap(relation_replay(&scratch, state_relation(current, id), version, &next),
                    "entry %" PRIu64, id));
    tree_put(&current->relations, TREE_KEY(id), next);
    return OK;
}

static status apply_directory_change(state *current, const StoredDirectoryChange *change) {
    if (change->kind_case == STORED_DIRECTORY_CHANGE__KIND_REMOVE_ID) {
        tree_remove(&current->relations, TREE_KEY(change->remove_id));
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

status state_apply(state *current, const StoredRecord *record) {
    for (size_t i = 0; i < record->n_directory; i++) {
        TRY(apply_directory_change(current, record->directory[i]));
    }
    for (size_t i = 0; i < record->n_versions; i++) {
        TRY(apply_version(current, record->versions[i]));
    }
    for (size_t i = 0; i < record->n_directory; i++) {
        if (record->directory[i]->kind_case == STORED_DIRECTORY_CHANGE__KIND_PUT) {
            TRY(check_has_version(current, record->directory[i]->put->id));
        }
    }
    current->position++;
    return OK;
}

void state_store(arena *memory, const state *current, StoredCheckpoint *out) {
    out->position = current->position;
    out->next_entry_id = current->entries.next_id;
    for (tree_cursor at = tree_start(current->entries.by_id); tree_next(&at);) {
        const StoredEntry *entry = at.value;
        PROTO_PUSH(memory, out, entries, (StoredEntry *)entry);
        if (is_relation(entry)) {
            StoredRelationVersion *version =
                relation_store(memory, state_relation(current, entry->id),
                               (metadata_codec)current->settings.inline_codec);
            version->entry_id = entry->id;
            PROTO_PUSH(memory, out, versions, version);
        }
    }
}

status state_restore(const StoredCheckpoint *checkpoint, state *out) {
    *out = (state){.position = checkpoint->position};
    REQUIRE(checkpoint->n_segments == 0, UNSUPPORTED_FORMAT,
            "it names segments, which this release does not read: upgrade Growler");
    TRY(directory_restore(&out->entries, checkpoint->entries, checkpoint->n_entries,
                          checkpoint->next_entry_id));
    read_settings(out);
    for (size_t i = 0; i < checkpoint->n_versions; i++) {
        TRY(apply_version(out, checkpoint->versions[i]));
    }
    for (size_t i = 0; i < checkpoint->n_entries; i++) {
        TRY(check_has_version(out, checkpoint->entries[i]->id));
    }
    return OK;
}
