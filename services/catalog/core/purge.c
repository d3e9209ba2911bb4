#include "services/catalog/core/purge.h"

#include "lib/base/log.h"
#include "lib/base/parallel.h"
#include "lib/iceberg/manifest_list.h"
#include "lib/store/layout.h"
#include "services/catalog/core/entries.h"
#include "services/catalog/core/locations.h"

typedef struct {
    const file_owner *owner;
    text_list files;
} deletion;

static bool is_owned(const file_owner *owner, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location file;
    SCOPED(status_release) status unfit = location_parse(&scratch, url, &file);
    if (!failed(unfit)) {
        unfit = layout_check_outside_state(owner->core->store_url, url);
    }
    /* Another object may have been created there since the owner was dropped. */
    bool owned = !failed(unfit) && locations_cover(owner->locations, file) &&
                 occupancy_find(owner->catalog->entries.by_location, file, owner->entry_id) == NULL;
    for (size_t i = 0; owned && i < owner->neighbour_count; i++) {
        owned = occupancy_find(owner->neighbours[i]->entries.by_location, file, NO_PARENT) == NULL;
    }
    return owned;
}

static status delete_if_owned(void *context, size_t index) {
    const deletion *job = context;
    const char *url = job->files.items[index];
    /* A process that was paused for long must not go on from what it knew before. */
    TRY(call_check(job->owner->access->call));
    return is_owned(job->owner, url) ? store_delete(job->owner->access, url) : OK;
}

status purge_files(const file_owner *owner, text_list files) {
    return parallel_for(files.count, delete_if_owned, &(deletion){owner, files});
}

status purge_folders(const file_owner *owner) {
    for (size_t i = 0; i < owner->locations.count; i++) {
        SCOPED(arena_release) arena scratch = {0};
        const char *folder = owner->locations.items[i];
        text_list files;
        TRY(store_list(owner->access, folder, SIZE_MAX, &scratch, &files));
        for (size_t j = 0; j < files.count; j++) {
            files.items[j] = location_join(&scratch, folder, files.items[j]);
        }
        TRY(purge_files(owner, files));
    }
    return OK;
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

static status delete_data_files(const file_owner *owner, const char *manifest) {
    SCOPED(arena_release) arena scratch = {0};
    slice avro;
    text_list files;
    TRY(store_read_file(owner->access, manifest, METADATA_FILE_BYTES_MAX, &scratch, &avro));
    TRY(status_wrap(manifest_read_live_paths(&scratch, avro, &files), "%s", manifest));
    return purge_files(owner, files);
}

/* A file that is not valid hides those that it names and no others. One that is missing is
 * expected: an earlier run or an engine has deleted it. */
static status past_unreadable(status result) {
    if (result.reason == REASON_INVALID_ARGUMENT || result.reason == REASON_STORE_DAMAGED) {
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

static status delete_manifests(const file_owner *owner, const table_files *named, bool with_data,
                               arena *memory) {
    SCOPED(tree_release) tree manifests = {0};
    for (size_t i = 0; i < named->manifests.count; i++) {
        add_path(&manifests, named->manifests.items[i]);
    }
    for (size_t i = 0; i < named->list_files.count; i++) {
        TRY(past_unreadable(
            add_listed_manifests(owner->access, named->list_files.items[i], &manifests)));
    }
    /* In batches, so that a run that is cut short leaves less for the next. */
    enum { BATCH_SIZE = 64 };
    text_list batch = {0};
    for (tree_cursor at = tree_start(manifests); tree_next(&at);) {
        TRY(with_data ? past_unreadable(delete_data_files(owner, at.value)) : OK);
        ARENA_PUSH(memory, batch.items, batch.count, at.value);
        if (batch.count == BATCH_SIZE) {
            TRY(purge_files(owner, batch));
            batch = (text_list){0};
        }
    }
    return purge_files(owner, batch);
}

/* From the leaves up, so that whatever is left can still be found. */
status purge_table(const file_owner *owner, const relation *dropped) {
    SCOPED(arena_release) arena scratch = {0};
    loaded_relation loaded = {0};
    status read = read_metadata(owner->access, &scratch, RELATION_TABLE, dropped, &loaded);
    if (failed(read)) {
        return past_unreadable(read);
    }
    table_files named = table_metadata_files(&scratch, loaded.table);
    TRY(delete_manifests(owner, &named, owns_data(loaded.table), &scratch));
    TRY(purge_files(owner, named.list_files));
    TRY(purge_files(owner, named.inline_lists));
    TRY(purge_files(owner, named.others));
    return purge_files(owner, (text_list){&loaded.metadata_location, 1});
}
