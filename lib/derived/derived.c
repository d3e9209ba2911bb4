#include "lib/derived/derived.h"

#include <stdlib.h>

#include "lib/base/turns.h"

struct derived_files {
    pthread_mutex_t lock;
    tree tables; /* The last metadata.json written, by catalog and entry id. */
    turns writers;
};

derived_files *derived_files_new(void) {
    return memory_new(sizeof(derived_files));
}

void derived_files_free(derived_files *known) {
    tree_release(&known->tables);
    free(known);
}

static buffer key_of(const store_access *access, uint64_t entry_id) {
    buffer key = {0};
    buffer_append_text(&key, access->catalog_uuid);
    buffer_append(&key, TREE_KEY(entry_id));
    return key;
}

bool derived_exist(derived_files *known, derived_source source) {
    if (source.version->metadata == NULL) {
        return true;
    }
    SCOPED(buffer_release) buffer key = key_of(source.access, source.entry_id);
    LOCK_SCOPE(&known->lock);
    const char *latest = tree_get(known->tables, buffer_slice(&key));
    return latest != NULL && text_equal(latest, source.version->metadata_location);
}

void derived_note(derived_files *known, derived_source source) {
    size_t size = strlen(source.version->metadata_location) + 1;
    SCOPED(shared_release) char *latest = shared_new(size, NULL);
    memcpy(latest, source.version->metadata_location, size);
    SCOPED(buffer_release) buffer key = key_of(source.access, source.entry_id);
    LOCK_SCOPE(&known->lock);
    tree_put(&known->tables, buffer_slice(&key), latest);
}

void derived_forget(derived_files *known, const store_access *access, uint64_t entry_id) {
    SCOPED(buffer_release) buffer key = key_of(access, entry_id);
    LOCK_SCOPE(&known->lock);
    tree_remove(&known->tables, buffer_slice(&key));
}

status derived_write_metadata(const store_access *access, const char *url,
                              const table_metadata *metadata) {
    SCOPED(buffer_release) buffer json = {0};
    table_metadata_render(metadata, SNAPSHOTS_ALL, &json);
    return store_ensure_file(access, url, buffer_slice(&json));
}

status derived_ensure(derived_files *known, derived_source source) {
    if (derived_exist(known, source)) {
        return OK;
    }
    SCOPED(buffer_release) buffer key = key_of(source.access, source.entry_id);
    SCOPED(arena_release) arena turn = {0};
    TRY(turns_take(&known->writers, source.access->call, buffer_slice(&key), &turn));
    if (!derived_exist(known, source)) {
        TRY(derived_write_metadata(source.access, source.version->metadata_location,
                                   source.version->metadata));
        derived_note(known, source);
    }
    return OK;
}
