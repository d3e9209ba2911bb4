#include "services/catalog/core/locations.h"

#include <ctype.h>

#include "lib/iceberg/view.h"
#include "lib/store/layout.h"

enum { FOLDER_NAME_BYTES_MAX = 40, FOLDER_BYTES_TARGET = 128, UNIQUE_SUFFIX_BYTES = 6 };

/* The last two are older names of the first, which engines still honour. */
static const char *const write_path_keys[] = {"write.data.path", "write.metadata.path",
                                              "write.object-storage.path",
                                              "write.folder-storage.path"};

const char *catalog_warehouse(const open_catalog *catalog, const state *current, arena *memory) {
    const char *named = properties_get(
        catalog_file_access(catalog, current, memory).catalog_properties, "warehouse");
    return named != NULL ? named
                         : layout_warehouse(memory, catalog->request.core->store_url,
                                            catalog->registered.uuid);
}

static const char *folder_name(arena *memory, const char *name) {
    char *safe = arena_printf(memory, "%.*s", FOLDER_NAME_BYTES_MAX, name);
    for (char *at = safe; *at != '\0'; at++) {
        if (!isalnum((uint8_t)*at) && *at != '-') {
            *at = '_';
        }
    }
    return safe;
}

/* Directly below the warehouse or a namespace's `location`. A folder for each namespace could be
 * claimed while it is empty, with a credential that would reach the tables that come later. */
const char *default_location(const open_catalog *catalog, const state *current, arena *memory,
                             const StoredEntry *namespace, const char *name, uuid seed) {
    uuid unique = uuid_derive(seed, slice_of_text("location"));
    const char *own = arena_printf(memory, "%s-%s", folder_name(memory, name),
                                   text_hex(memory, (slice){unique.bytes, UNIQUE_SUFFIX_BYTES}));
    for (; namespace->id != CATALOG_ENTRY_ID;
         namespace = directory_get(&current->entries, namespace->parent_id)) {
        const char *named = properties_get(PROTO_MAP(memory, namespace, properties), "location");
        if (!text_is_empty(named)) {
            return location_join(memory, named, own);
        }
        if (strlen(own) < FOLDER_BYTES_TARGET) {
            own = arena_printf(memory, "%s.%s", folder_name(memory, namespace->name), own);
        }
    }
    return location_join(memory, catalog_warehouse(catalog, current, memory), own);
}

status check_metadata_folder(const core *self, const char *url) {
    TRY(store_traits_of(url, &(store_traits){0}));
    return layout_check_outside_state(self->store_url, url);
}

bool locations_cover(text_list folders, location place) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < folders.count; i++) {
        location folder;
        SCOPED(status_release) status parsed = location_parse(&scratch, folders.items[i], &folder);
        if (!failed(parsed) && location_contains(folder, place)) {
            return true;
        }
    }
    return false;
}

status relation_locations(arena *memory, const loaded_relation *loaded, text_list *out) {
    const char *own_text = loaded->table != NULL ? table_metadata_location(loaded->table)
                                                 : view_metadata_location(loaded->view);
    TRY(location_parse(memory, own_text, &(location){0}));
    *out = (text_list){0};
    ARENA_PUSH(memory, out->items, out->count, own_text);
    for (size_t i = 0; i < COUNT_OF(write_path_keys); i++) {
        const char *key = write_path_keys[i];
        const char *path = loaded->table != NULL ? table_metadata_property(loaded->table, key)
                                                 : view_metadata_property(loaded->view, key);
        if (path == NULL) {
            continue;
        }
        location place;
        TRY(status_wrap(location_parse(memory, path, &place), "`%s`", key));
        if (!locations_cover(*out, place)) {
            ARENA_PUSH(memory, out->items, out->count, path);
        }
    }
    return OK;
}

status check_locations(const core *self, text_list locations) {
    for (size_t i = 0; i < locations.count; i++) {
        TRY(layout_check_outside_state(self->store_url, locations.items[i]));
    }
    return OK;
}

status check_relation_locations(const core *self, properties catalog, const loaded_relation *loaded,
                                text_list locations) {
    TRY(check_locations(self, locations));
    return loaded->table == NULL ? OK : vending_check_scope(catalog, locations);
}

status read_metadata_file(const store_access *access, arena *memory, relation_kind kind,
                          const char *url, loaded_relation *out) {
    slice file;
    SCOPED(status_release)
    status read = store_read_file(access, url, METADATA_FILE_BYTES_MAX, memory, &file);
    /* Java's words, which the compatibility kit asks for. */
    REQUIRE(read.reason != REASON_FILE_NOT_FOUND, FILE_NOT_FOUND,
            "Failed to open input stream for file: %s (it does not exist)", url);
    TRY(TAKE(read));
    out->metadata_location = url;
    return status_wrap(kind == RELATION_TABLE ? table_metadata_parse(memory, file, &out->table)
                                              : view_metadata_parse(memory, file, &out->view),
                       "Invalid metadata file %s", url);
}

status read_metadata(const store_access *access, arena *memory, relation_kind kind,
                     const relation *version, loaded_relation *out) {
    arena_hold(memory, shared_retain(version));
    if (version->metadata != NULL) {
        out->metadata_location = version->metadata_location;
        out->table = version->metadata;
        return OK;
    }
    status result = read_metadata_file(access, memory, kind, version->metadata_location, out);
    /* It was sound when it was committed, so the fault is not the caller's. */
    return result.reason == REASON_INVALID_ARGUMENT ? status_as(REASON_STORE_DAMAGED, result)
                                                    : result;
}

status find_storage_access(core_request request, const store_access *access, text_list locations,
                           reply_needs needs, storage_access *out) {
    arena *memory = request.memory;
    *out = (storage_access){.scope = {access->catalog_uuid, access->catalog_properties,
                                      request.who->name, locations, !needs.read_only}};
    if (locations.count == 0) {
        return OK;
    }
    out->config = vending_client_config(memory, access->catalog_properties, locations.items[0]);
    if (!needs.credential) {
        return OK;
    }
    return vending_get_credential(vending_through(access->cloud), access->call, memory, &out->scope,
                                  &out->credential);
}
