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
    tree heads;
    tree unfinished; /* The heads whose files may be missing, by entry id. */
} visit;

static void visit_destroy(void *block) {
    tree_release(&((visit *)block)->heads);
    tree_release(&((visit *)block)->unfinished);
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

typedef struct {
    derived_files *known;
    const store_access *access;
    tree *unfinished;
} comparison;

static void note_change(void *context, const void *old_value, const void *new_value) {
    const comparison *job = context;
    tree *unfinished = job->unfinished;
    const relation_head *before = old_value;
    const relation_head *now = new_value;
    if (now == NULL) {
        derived_forget(job->known, job->access, before->entry_id);
    }
    if (now == NULL || !now->files_deferred) {
        tree_remove(unfinished, TREE_KEY((now != NULL ? now : before)->entry_id));
    } else if (before == NULL || !text_equal(before->metadata_location, now->metadata_location) ||
               tree_get(*unfinished, TREE_KEY(now->entry_id)) != NULL) {
        tree_put(unfinished, TREE_KEY(now->entry_id), now);
    }
}

/* A list is needed for as long as its snapshot is kept, but a metadata.json only until the next
 * commit. So that waits for the table to fall quiet, or a busy one would get a copy every round. */
static status drain_table(backlog *self, const store_access *access, const segment_store *segments,
                          const relation_head *before, const relation_head *head, bool *is_done) {
    TRY(call_check(access->call));
    if (head_loaded(head) == NULL) {
        TRY(store_exists(access, head->metadata_location, is_done));
        if (*is_done) {
            return OK;
        }
    }
    derived_source source = {access, head->entry_id, NULL};
    TRY(head_load(head, segments, &source.version));
    bool is_quiet =
        before != NULL && text_equal(before->metadata_location, head->metadata_location);
    TRY(is_quiet ? derived_ensure(self->known, source) : derived_ensure_lists(self->known, source));
    *is_done = derived_exist(self->known, source);
    return OK;
}

status backlog_drain(backlog *self, const char *catalog_uuid, const state *current,
                     const segment_store *segments, const call *caller) {
    const StoredEntry *catalog = state_catalog(current);
    if (catalog == NULL || current->settings.derived_files == DERIVE_ON_LOAD) {
        tree_remove(&self->visits, slice_of_text(catalog_uuid));
        return OK;
    }
    const visit *last = tree_get(self->visits, slice_of_text(catalog_uuid));
    static const visit none = {0};
    last = last != NULL ? last : &none;
    SCOPED(arena_release) arena scratch = {0};
    store_access access = {self->cloud, caller, catalog_uuid,
                           PROTO_MAP(&scratch, catalog, properties)};
    SCOPED(shared_release) visit *next = shared_new(sizeof *next, visit_destroy);
    *next = (visit){tree_copy(current->heads), tree_copy(last->unfinished)};
    tree_differences(last->heads, next->heads, note_change,
                     &(comparison){self->known, &access, &next->unfinished});
    SCOPED(tree_release) tree due = tree_copy(next->unfinished);
    status last_failure = OK;
    for (tree_cursor at = tree_start(due); tree_next(&at);) {
        bool is_done = false;
        status result =
            drain_table(self, &access, segments, tree_get(last->heads, at.key), at.value, &is_done);
        if (is_done) {
            tree_remove(&next->unfinished, at.key);
        }
        if (failed(result)) {
            status_release(last_failure);
            last_failure = result;
        }
    }
    tree_put(&self->visits, slice_of_text(catalog_uuid), next);
    return last_failure;
}
