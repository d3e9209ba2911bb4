#include "services/compactor/backlog.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/parallel.h"
#include "lib/proto/proto.h"

/* A visit holds one state, whose snapshots expire and whose segments are collected meanwhile. */
enum { VISIT_MS = 5000 };
/* Busy tables get few requests in all, since their commits need the CPU and most of their snapshots
 * may expire unread. Quiet ones get as many as a load would. */
enum { TABLES_AT_ONCE = 16, BUSY_REQUESTS_AT_ONCE = 32 };

struct backlog {
    cloud_client *cloud;
    derived_files *known;
    tree visits; /* The latest, by catalog. */
};

/* A shared block. */
typedef struct {
    tree heads;
    tree unfinished;  /* The heads whose files may be missing, by entry id. */
    uint64_t next_id; /* Where it ran out of time, or 0. */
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

typedef struct {
    const relation_head *head;
    bool is_quiet;
    enum { TABLE_NOT_REACHED, TABLE_UNFINISHED, TABLE_DONE } progress;
    status result;
} chore;

typedef struct {
    derived_files *known;
    const store_access *access;
    const segment_store *segments;
    int64_t until_ms;
    chore *items;
    size_t count;
} chores;

/* A list is needed for as long as its snapshot is kept, but a metadata.json only until the next
 * commit. So that waits for the table to fall quiet, or a busy one would get a copy every round. */
static status drain_table(const chores *all, const chore *own, bool *is_done) {
    const relation_head *head = own->head;
    TRY(call_check(all->access->call));
    if (head_loaded(head) == NULL) {
        TRY(store_exists(all->access, head->metadata_location, is_done));
        if (*is_done) {
            return OK;
        }
    }
    derived_source source = {all->access, head->entry_id, NULL};
    TRY(head_load(head, all->segments, &source.version));
    TRY(own->is_quiet
            ? derived_ensure(all->known, source)
            : derived_ensure_lists(all->known, source,
                                   BUSY_REQUESTS_AT_ONCE / MIN(all->count, TABLES_AT_ONCE)));
    *is_done = derived_exist(all->known, source);
    return OK;
}

static status do_chore(void *context, size_t index) {
    const chores *all = context;
    chore *own = &all->items[index];
    if (index == 0 || clock_steady_ms() < all->until_ms) {
        bool is_done = false;
        own->result = drain_table(all, own, &is_done);
        own->progress = is_done ? TABLE_DONE : TABLE_UNFINISHED;
    }
    return OK;
}

/* From where the last visit stopped, and then round to there, so that every table has its turn. */
static void list_chores(arena *memory, const visit *last, const visit *next, chores *all) {
    for (int wrapped = 0; wrapped <= 1; wrapped++) {
        for (tree_cursor at = tree_seek(next->unfinished, TREE_KEY(wrapped ? 0 : last->next_id));
             tree_next(&at);) {
            const relation_head *head = at.value;
            if (wrapped && head->entry_id >= last->next_id) {
                break;
            }
            const relation_head *before = tree_get(last->heads, at.key);
            chore own = {head, .is_quiet = before != NULL && text_equal(before->metadata_location,
                                                                        head->metadata_location)};
            ARENA_PUSH(memory, all->items, all->count, own);
        }
    }
}

static status note_progress(const chores *all, visit *next) {
    status last_failure = OK;
    for (size_t i = 0; i < all->count; i++) {
        const chore *own = &all->items[i];
        if (own->progress == TABLE_DONE) {
            tree_remove(&next->unfinished, TREE_KEY(own->head->entry_id));
        } else if (own->progress == TABLE_NOT_REACHED && next->next_id == 0) {
            next->next_id = own->head->entry_id;
        }
        if (failed(own->result)) {
            status_release(last_failure);
            last_failure = own->result;
        }
    }
    return last_failure;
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
    *next = (visit){tree_copy(current->heads), tree_copy(last->unfinished), 0};
    tree_differences(last->heads, next->heads, note_change,
                     &(comparison){self->known, &access, &next->unfinished});
    chores all = {self->known, &access, segments, .until_ms = clock_steady_ms() + VISIT_MS};
    list_chores(&scratch, last, next, &all);
    TRY(parallel_for_width(all.count, TABLES_AT_ONCE, do_chore, &all));
    status result = note_progress(&all, next);
    tree_put(&self->visits, slice_of_text(catalog_uuid), next);
    return result;
}

status backlog_finish(backlog *self, const char *catalog_uuid, const state *current,
                      const segment_store *segments, const call *caller) {
    /* Only the second visit finds a table quiet, so the first may gain nothing. */
    for (size_t left_before = SIZE_MAX;;) {
        SCOPED(status_release)
        status result = backlog_drain(self, catalog_uuid, current, segments, caller);
        const visit *last = tree_get(self->visits, slice_of_text(catalog_uuid));
        size_t left = last == NULL ? 0 : last->unfinished.count;
        if (left == 0 || (left == left_before && (last->next_id == 0 || call_is_over(caller)))) {
            return TAKE(result);
        }
        left_before = left;
    }
}

size_t backlog_size(const backlog *self, const char *catalog_uuid) {
    const visit *last = tree_get(self->visits, slice_of_text(catalog_uuid));
    return last == NULL ? 0 : last->unfinished.count;
}
