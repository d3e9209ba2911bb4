#include "services/catalog/core/purge.h"

#include "lib/base/log.h"
#include "lib/base/parallel.h"
#include "lib/iceberg/manifest_list.h"
#include "lib/store/layout.h"
#include "services/catalog/core/entries.h"
#include "services/catalog/core/locations.h"

typedef struct {
    location *items;
    size_t count;
} location_list;

typedef struct {
    const file_owner *owner;
    location_list own;
    location_list neighbours; /* Of other tables and views, where they overlap the owner's. */
    text_list files;
} deletion;

static bool any(location_list folders, bool (*relates)(location, location), location place) {
    for (size_t i = 0; i < folders.count; i++) {
        if (relates(folders.items[i], place)) {
            return true;
        }
    }
    return false;
}

static status survey(arena *memory, const file_owner *owner, deletion *out) {
    *out = (deletion){.owner = owner};
    location place;
    for (size_t i = 0; i < owner->locations.count; i++) {
        TRY(location_parse(memory, owner->locations.items[i], &place));
        ARENA_PUSH(memory, out->own.items, out->own.count, place);
    }
    for (tree_cursor at = tree_start(owner->catalog->entries.by_id); tree_next(&at);) {
        const StoredEntry *entry = at.value;
        text_list theirs = entry->id == owner->entry_id ? (text_list){0} : entry_locations(entry);
        for (size_t i = 0; i < theirs.count; i++) {
            TRY(location_parse(memory, theirs.items[i], &place));
            if (any(out->own, location_overlaps, place)) {
                ARENA_PUSH(memory, out->neighbours.items, out->neighbours.count, place);
            }
        }
    }
    return OK;
}

static status delete_if_owned(void *context, size_t index) {
    const deletion *job = context;
    const char *url = job->files.items[index];
    SCOPED(arena_release) arena scratch = {0};
    location file;
    SCOPED(status_release) status unfit = location_parse(&scratch, url, &file);
    if (!failed(unfit)) {
        unfit = layout_check_outside_state(job->owner->core->store_url, url);
    }
    if (failed(unfit) || !any(job->own, location_contains, file) ||
        any(job->neighbours, location_contains, file)) {
        return OK;
    }
    return store_delete(job->owner->access, url);
}

static status delete_files(deletion job, text_list files) {
    job.files = files;
    return parallel_for(files.count, delete_if_owned, &job);
}

status purge_files(const file_owner *owner, text_list files) {
    if (files.count == 0) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    deletion job;
    TRY(survey(&scratch, owner, &job));
    return delete_files(job, files);
}

/* A set of paths, in which each is its own value. */
static void add_path(tree *paths, const char *path) {
    SCOPED(shared_release) const char *copy = shared_text(path);
    tree_put(paths, slice_of_text(path), copy);
}

static status add_listed_manifests(const store_access *access, const char *list, tree *manifests) {
    SCOPED(arena_release) arena scratch = {0};
    slice avro;
    manifest_list entries;
    TRY(store_read_file(access, list, METADATA_FILE_BYTES_MAX, &scratch, &avro));
    TRY(status_wrap(manifest_list_read(&scratch, avro, &entries), "%s", list));
    for (size_t i = 0; i < entries.count; i++) {
        add_path(manifests, entries.items[i]->manifest_path);
    }
    return OK;
}

static status delete_data_files(deletion job, const char *manifest) {
    SCOPED(arena_release) arena scratch = {0};
    slice avro;
    text_list files;
    TRY(store_read_file(job.owner->access, manifest, METADATA_FILE_BYTES_MAX, &scratch, &avro));
    TRY(status_wrap(manifest_read_live_paths(&scratch, avro, &files), "%s", manifest));
    return delete_files(job, files);
}

/* A list or a manifest that can't be read hides its own files and no others. One that is missing
 * is expected: Spark deletes them itself. */
static status past_unreadable(status result) {
    if (result.reason == REASON_INVALID_ARGUMENT) {
        log_warning("purging a dropped table: %s", result.message);
    } else if (result.reason != REASON_FILE_NOT_FOUND) {
        return result;
    }
    status_release(result);
    return OK;
}

static bool owns_data(const table_metadata *table) {
    const char *setting = table_metadata_property(table, "gc.enabled");
    bool enabled = true;
    return setting == NULL || (text_to_bool(setting, &enabled) && enabled);
}

static status delete_manifests(deletion job, const table_files *named, bool with_data,
                               arena *memory) {
    SCOPED(tree_release) tree manifests = {0};
    for (size_t i = 0; i < named->manifests.count; i++) {
        add_path(&manifests, named->manifests.items[i]);
    }
    for (size_t i = 0; i < named->list_files.count; i++) {
        TRY(past_unreadable(
            add_listed_manifests(job.owner->access, named->list_files.items[i], &manifests)));
    }
    text_list files = {0};
    for (tree_cursor at = tree_start(manifests); tree_next(&at);) {
        TRY(with_data ? past_unreadable(delete_data_files(job, at.value)) : OK);
        ARENA_PUSH(memory, files.items, files.count, at.value);
    }
    return delete_files(job, files);
}

/* From the leaves up, so that what an interrupted purge leaves can be registered and purged again.
 */
status purge_table(const file_owner *owner, const relation *dropped) {
    SCOPED(arena_release) arena scratch = {0};
    loaded_relation loaded = {0};
    deletion job;
    TRY(read_metadata(owner->access, &scratch, RELATION_TABLE, dropped, &loaded));
    TRY(survey(&scratch, owner, &job));
    table_files named = table_metadata_files(&scratch, loaded.table);
    TRY(delete_manifests(job, &named, owns_data(loaded.table), &scratch));
    TRY(delete_files(job, named.list_files));
    TRY(delete_files(job, named.inline_lists));
    TRY(delete_files(job, named.others));
    return delete_files(job, (text_list){&loaded.metadata_location, 1});
}
