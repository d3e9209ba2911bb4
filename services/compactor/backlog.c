#include "services/compactor/backlog.h"

#include <stdlib.h>

#include "lib/proto/proto.h"

struct backlog {
    cloud_client *cloud;
    derived_files *known;
    tree drained; /* By catalog: the position at which it had nothing left to write. */
};

backlog *backlog_new(cloud_client *cloud) {
    backlog *self = memory_new(sizeof *self);
    self->cloud = cloud;
    self->known = derived_files_new();
    return self;
}

void backlog_free(backlog *self) {
    derived_files_free(self->known);
    tree_release(&self->drained);
    free(self);
}

status backlog_drain(backlog *self, const char *catalog_uuid, const state *current,
                     const call *caller) {
    const StoredEntry *catalog = state_catalog(current);
    const uint64_t *drained = tree_get(self->drained, slice_of_text(catalog_uuid));
    if (catalog == NULL || current->settings.derived_files == DERIVE_ON_LOAD ||
        (drained != NULL && *drained == current->position)) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    store_access access = {self->cloud, caller, catalog_uuid,
                           PROTO_MAP(&scratch, catalog, properties)};
    status last_failure = OK;
    for (tree_cursor at = tree_start(current->entries.by_id);
         tree_next(&at) && !call_is_over(caller);) {
        uint64_t id = ((const StoredEntry *)at.value)->id;
        const relation *version = state_relation(current, id);
        status result = version != NULL && version->files_deferred
                            ? derived_ensure(self->known, (derived_source){&access, id, version})
                            : OK;
        if (failed(result)) {
            status_release(last_failure);
            last_failure = result;
        }
    }
    TRY(last_failure);
    TRY(call_check(caller));
    SCOPED(shared_release) uint64_t *position = shared_new(sizeof *position, NULL);
    *position = current->position;
    tree_put(&self->drained, slice_of_text(catalog_uuid), position);
    return OK;
}
