#include "lib/journal/collection.h"

typedef struct {
    const segment_store *store;
    text_list names;
} deletion;

bool collection_may_delete(const root *seen, const char *name) {
    uint64_t generation = 0;
    return segment_generation(name, &generation) && generation < root_first_open_generation(seen) &&
           tree_get(seen->contents.segments, slice_of_text(name)) == NULL;
}

static status delete_one(void *context, size_t index) {
    const deletion *job = context;
    return job->store->remove(job->store->context, job->names.items[index]);
}

status collection_run(const root *seen, const segment_store *store) {
    SCOPED(arena_release) arena scratch = {0};
    text_list all;
    TRY(store->list(store->context, &scratch, &all));
    deletion job = {.store = store};
    for (size_t i = 0; i < all.count; i++) {
        if (collection_may_delete(seen, all.items[i])) {
            ARENA_PUSH(&scratch, job.names.items, job.names.count, all.items[i]);
        }
    }
    return store->each(job.names.count, delete_one, &job);
}
