#include "services/compactor/backlog.h"

#include <stdlib.h>

#include "lib/proto/proto.h"

struct backlog {
    cloud_client *cloud;
    derived_files *known;
    tree visits; /* The latest, by catalog. */
};

/* A shared block. */
typedef struct {
    state seen;
    bool is_drained; /* Nothing was left to write. */
} visit;

static void visit_destroy(void *block) {
    state_release(&((visit *)block)->seen);
}

backlog *backlog_new(cloud_client *cloud) {
    backlog *self = memory_new(sizeof *self);
    self->cloud = cloud;
    self->known = derived_files_new();
    return self;
}

void backlog_free(backlog *self) {
    derived_files_free(self->known);
    tree_release(&self->visits);
    free(self);
}

/* A list is needed for as long as its snapshot is kept, but a metadata.json only until the next
 * commit. So that waits for the table to fall quiet, or a busy one would get a copy every round. */
static status drain_table(backlog *self, const visit *last, derived_source source) {
    const relation *before = last == NULL ? NULL : state_relation(&last->seen, source.entry_id);
    bool is_quiet =
        before != NULL && text_equal(before->metadata_location, source.version->metadata_location);
    return is_quiet ? derived_ensure(self->known, source)
                    : derived_ensure_lists(self->known, source);
}

status backlog_drain(backlog *self, const char *catalog_uuid, const state *current,
                     const call *caller) {
    const StoredEntry *catalog = state_catalog(current);
    if (catalog == NULL || current->settings.derived_files == DERIVE_ON_LOAD) {
        tree_remove(&self->visits, slice_of_text(catalog_uuid));
        return OK;
    }
    const visit *last = tree_get(self->visits, slice_of_text(catalog_uuid));
    if (last != NULL && last->is_drained && last->seen.position == current->position) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    store_access access = {self->cloud, caller, catalog_uuid,
                           PROTO_MAP(&scratch, catalog, properties)};
    SCOPED(shared_release) visit *next = shared_new(sizeof *next, visit_destroy);
    *next = (visit){state_copy(current), true};
    status last_failure = OK;
    for (tree_cursor at = tree_start(current->entries.by_id); tree_next(&at);) {
        uint64_t id = ((const StoredEntry *)at.value)->id;
        derived_source source = {&access, id, state_relation(current, id)};
        if (source.version == NULL || !source.version->files_deferred) {
            continue;
        }
        status result = call_is_over(caller) ? call_check(caller) : drain_table(self, last, source);
        next->is_drained = next->is_drained && derived_exist(self->known, source);
        if (failed(result)) {
            status_release(last_failure);
            last_failure = result;
        }
    }
    tree_put(&self->visits, slice_of_text(catalog_uuid), next);
    return last_failure;
}
