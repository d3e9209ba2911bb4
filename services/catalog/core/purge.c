#include "services/catalog/core/purge.h"

#include "lib/base/parallel.h"
#include "lib/store/layout.h"
#include "services/catalog/core/locations.h"

typedef struct {
    location *items;
    size_t count;
} location_list;

static bool any_contains(location_list folders, location file) {
    for (size_t i = 0; i < folders.count; i++) {
        if (location_contains(folders.items[i], file)) {
            return true;
        }
    }
    return false;
}

static status parse_all(arena *memory, text_list texts, location_list *out) {
    *out = (location_list){ARENA_ARRAY(memory, location, texts.count), texts.count};
    for (size_t i = 0; i < texts.count; i++) {
        TRY(location_parse(memory, texts.items[i], &out->items[i]));
    }
    return OK;
}

/* The locations of other tables and views that overlap the owner's. */
static status find_neighbours(arena *memory, const file_owner *owner, location_list own,
                              location_list *out) {
    for (tree_cursor at = tree_start(owner->catalog->entries.by_id); tree_next(&at);) {
        const StoredEntry *entry = at.value;
        if (entry->id == owner->entry_id || state_relation(owner->catalog, entry->id) == NULL) {
            continue;
        }
        location_list theirs;
        TRY(parse_all(
            memory,
            PROTO_TEXTS(entry->kind_case == STORED_ENTRY__KIND_TABLE ? entry->table : entry->view,
                        locations),
            &theirs));
        for (size_t i = 0; i < theirs.count * own.count; i++) {
            if (location_overlaps(theirs.items[i / own.count], own.items[i % own.count])) {
                ARENA_PUSH(memory, out->items, out->count, theirs.items[i / own.count]);
            }
        }
    }
    return OK;
}

typedef struct {
    const file_owner *owner;
    location_list own;
    location_list neighbours;
    text_list files;
} deletion;

static status delete_if_owned(void *context, size_t index) {
    const deletion *job = context;
    const char *url = job->files.items[index];
    SCOPED(arena_release) arena scratch = {0};
    location file;
    SCOPED(status_release) status unfit = location_parse(&scratch, url, &file);
    if (!failed(unfit)) {
        unfit = layout_check_outside_state(job->owner->core->store_url, url);
    }
    if (failed(unfit) || !any_contains(job->own, file) || any_contains(job->neighbours, file)) {
        return OK;
    }
    return store_delete(job->owner->access, url);
}

status purge_files(const file_owner *owner, text_list files) {
    if (files.count == 0) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    deletion job = {.owner = owner, .files = files};
    TRY(parse_all(&scratch, owner->locations, &job.own));
    TRY(find_neighbours(&scratch, owner, job.own, &job.neighbours));
    return parallel_for(files.count, delete_if_owned, &job);
}

status purge_table(const file_owner *owner, const relation *dropped) {
    return purge_files(owner, (text_list){(const char *[]){dropped->metadata_location}, 1});
}
