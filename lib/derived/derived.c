/* A metadata.json is written after the lists that it names, so its existence vouches for them. */
#include "lib/derived/derived.h"

#include <stdlib.h>

#include "lib/base/parallel.h"
#include "lib/base/turns.h"

/* Progress is kept after this many, so that a backlog that outlasts one call shrinks with each. */
enum { LISTS_PER_ROUND = 64 };
/* A round's lists are written at once, so this bounds their memory. */
enum { MANIFESTS_PER_ROUND = 200000 };

struct derived_files {
    pthread_mutex_t lock;
    tree tables; /* Of `progress`, by catalog and entry id. */
    turns writers;
};

/* A shared block. The list's path shows whether the serial is of this table's present history. */
typedef struct {
    char *metadata_location;
    char *last_list;
    uint64_t last_list_serial;
} progress;

static void progress_destroy(void *block) {
    free(((progress *)block)->metadata_location);
    free(((progress *)block)->last_list);
}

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

static const progress *progress_of(derived_files *known, derived_source source, arena *memory) {
    static const progress none = {"", "", 0};
    SCOPED(buffer_release) buffer key = key_of(source.access, source.entry_id);
    LOCK_SCOPE(&known->lock);
    const progress *found = tree_get(known->tables, buffer_slice(&key));
    return found == NULL ? &none : arena_hold(memory, shared_retain(found));
}

/* A NULL list keeps the last one. */
static void advance(derived_files *known, derived_source source, const char *metadata_location,
                    const table_inline_list *list) {
    SCOPED(arena_release) arena scratch = {0};
    const progress *old = progress_of(known, source, &scratch);
    SCOPED(shared_release) progress *next = shared_new(sizeof *next, progress_destroy);
    *next = (progress){memory_copy_text(metadata_location),
                       memory_copy_text(list != NULL ? list->path : old->last_list),
                       list != NULL ? list->serial : old->last_list_serial};
    SCOPED(buffer_release) buffer key = key_of(source.access, source.entry_id);
    LOCK_SCOPE(&known->lock);
    tree_put(&known->tables, buffer_slice(&key), next);
}

bool derived_exist(derived_files *known, derived_source source) {
    SCOPED(arena_release) arena scratch = {0};
    return source.version->metadata == NULL ||
           text_equal(progress_of(known, source, &scratch)->metadata_location,
                      source.version->metadata_location);
}

uint64_t derived_lists_written_through(derived_files *known, derived_source source) {
    SCOPED(arena_release) arena scratch = {0};
    const progress *done = progress_of(known, source, &scratch);
    const table_metadata *table = source.version->metadata;
    return table != NULL && table_has_list(table, done->last_list_serial, done->last_list)
               ? done->last_list_serial
               : 0;
}

static table_inline_list_set pending_lists(derived_files *known, derived_source source,
                                           arena *memory) {
    return table_inline_lists(memory, source.version->metadata,
                              derived_lists_written_through(known, source));
}

void derived_note(derived_files *known, derived_source source) {
    if (source.version->metadata == NULL) {
        derived_forget(known, source.access, source.entry_id);
        return;
    }
    SCOPED(arena_release) arena scratch = {0};
    table_inline_list_set lists = pending_lists(known, source, &scratch);
    advance(known, source, source.version->metadata_location,
            lists.count == 0 ? NULL : &lists.items[lists.count - 1]);
}

void derived_forget(derived_files *known, const store_access *access, uint64_t entry_id) {
    SCOPED(buffer_release) buffer key = key_of(access, entry_id);
    LOCK_SCOPE(&known->lock);
    tree_remove(&known->tables, buffer_slice(&key));
}

static status write_metadata(derived_source source) {
    SCOPED(buffer_release) buffer json = {0};
    table_metadata_render(source.version->metadata, SNAPSHOTS_ALL, &json);
    return store_ensure_file(source.access, source.version->metadata_location, buffer_slice(&json));
}

typedef struct {
    derived_source source;
    const table_inline_list *lists;
    bool asks_first;
    atomic_size_t found;
} list_round;

static status write_list(void *context, size_t index) {
    list_round *round = context;
    const table_inline_list *list = &round->lists[index];
    bool exists = false;
    TRY(call_check(round->source.access->call));
    TRY(round->asks_first ? store_exists(round->source.access, list->path, &exists) : OK);
    if (exists) {
        round->found++;
        return OK;
    }
    SCOPED(buffer_release) buffer avro = {0};
    TRY(table_render_list(round->source.version->metadata, list->snapshot_id, &avro));
    return store_ensure_file(round->source.access, list->path, buffer_slice(&avro));
}

static size_t round_size(table_inline_list_set lists, size_t first) {
    size_t count = 0;
    for (size_t manifests = 0;
         first + count < lists.count && count < LISTS_PER_ROUND && manifests < MANIFESTS_PER_ROUND;
         count++) {
        manifests += lists.items[first + count].manifest_count;
    }
    return count;
}

static status write_lists(derived_files *known, derived_source source, size_t width_max,
                          arena *memory) {
    table_inline_list_set lists = pending_lists(known, source, memory);
    /* Another process has often written them, and asking costs less than rendering and sending. It
     * goes in the same order, so after a round that found none the rest are hardly there. */
    bool asks_first = true;
    for (size_t done = 0; done < lists.count;) {
        size_t count = MIN(round_size(lists, done), asks_first ? width_max : SIZE_MAX);
        list_round round = {source, lists.items + done, asks_first, 0};
        TRY(parallel_for_width(count, width_max, write_list, &round));
        asks_first = round.found > 0;
        done += count;
        advance(known, source, "", &lists.items[done - 1]);
    }
    return OK;
}

static status ensure(derived_files *known, derived_source source, bool only_lists,
                     size_t width_max) {
    if (derived_exist(known, source)) {
        return OK;
    }
    SCOPED(buffer_release) buffer key = key_of(source.access, source.entry_id);
    SCOPED(arena_release) arena turn = {0};
    TRY(turns_take(&known->writers, source.access->call, buffer_slice(&key), &turn));
    if (derived_exist(known, source)) {
        return OK;
    }
    const relation *version = source.version;
    bool exists = false;
    TRY(store_exists(source.access, version->metadata_location, &exists));
    if (!exists) {
        TRY(write_lists(known, source, width_max, &turn));
        if (only_lists) {
            return OK;
        }
        TRY(write_metadata(source));
    }
    derived_note(known, source);
    return OK;
}

status derived_ensure(derived_files *known, derived_source source) {
    return ensure(known, source, false, SIZE_MAX);
}

status derived_ensure_lists(derived_files *known, derived_source source, size_t at_once) {
    return ensure(known, source, true, at_once);
}
