/* A key is a location, a slash, a NUL and an entry's id. So the entries at a place, and then those
 * below it, are neighbours. */
#include "lib/state/occupancy.h"

#include <ctype.h>
#include <strings.h>

#include "lib/proto/proto.h"

bool uri_is_storage_location(const char *uri) {
    return uri[0] == '/' || (strstr(uri, ":/") != NULL && strncasecmp(uri, "http:", 5) != 0 &&
                             strncasecmp(uri, "https:", 6) != 0);
}

static text_list folders_among(arena *memory, properties named) {
    text_list folders = {0};
    for (size_t i = 0; i < named.count; i++) {
        if (uri_is_storage_location(named.items[i].value)) {
            ARENA_PUSH(memory, folders.items, folders.count, named.items[i].value);
        }
    }
    return folders;
}

text_list entry_locations(arena *memory, const StoredEntry *entry) {
    switch (entry == NULL ? STORED_ENTRY__KIND__NOT_SET : entry->kind_case) {
    case STORED_ENTRY__KIND_TABLE:
        return PROTO_TEXTS(entry->table, locations);
    case STORED_ENTRY__KIND_DROPPED_TABLE:
        return PROTO_TEXTS(entry->dropped_table, locations);
    case STORED_ENTRY__KIND_VIEW:
        return PROTO_TEXTS(entry->view, locations);
    case STORED_ENTRY__KIND_FILESET:
        return folders_among(memory, PROTO_MAP(memory, entry->fileset, locations));
    case STORED_ENTRY__KIND_MODEL_VERSION:
        return folders_among(memory, PROTO_MAP(memory, entry->model_version, uris));
    default:
        return (text_list){0};
    }
}

text_list entry_occupied(arena *memory, const StoredEntry *entry) {
    text_list now = entry_locations(memory, entry);
    text_list former = {0};
    if (entry->kind_case == STORED_ENTRY__KIND_TABLE) {
        former = PROTO_TEXTS(entry->table, former_locations);
    } else if (entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE) {
        former = PROTO_TEXTS(entry->dropped_table, former_locations);
    }
    text_list all = {0};
    for (size_t i = 0; i < now.count + former.count; i++) {
        ARENA_PUSH(memory, all.items, all.count,
                   i < now.count ? now.items[i] : former.items[i - now.count]);
    }
    return all;
}

/* Up to the slash. As in location_contains, the case of an authority does not count. One HDFS
 * cluster has many names, which only the vendor knows, so all count as one. */
static char *folder_key(arena *memory, location place) {
    const char *authority = text_equal(place.scheme, "hdfs") ? "" : place.authority;
    char *key = arena_printf(memory, "%s://%s%s/", place.scheme, authority, place.path);
    for (char *at = key + strlen(place.scheme) + 3; *at != '/'; at++) {
        *at = (char)tolower((uint8_t)*at);
    }
    return key;
}

/* Removes its keys if `value` is NULL. */
static void set_keys(tree *index, const StoredEntry *entry, const StoredEntry *value) {
    SCOPED(arena_release) arena scratch = {0};
    text_list locations = entry_occupied(&scratch, entry);
    for (size_t i = 0; i < locations.count; i++) {
        location place;
        SCOPED(status_release) status parsed = location_parse(&scratch, locations.items[i], &place);
        if (failed(parsed)) {
            continue;
        }
        SCOPED(buffer_release) buffer key = {0};
        buffer_append_text(&key, folder_key(&scratch, place));
        buffer_append_byte(&key, 0);
        buffer_append(&key, TREE_KEY(entry->id));
        if (value == NULL) {
            tree_remove(index, buffer_slice(&key));
        } else {
            tree_put(index, buffer_slice(&key), value);
        }
    }
}

void occupancy_add(tree *index, const StoredEntry *entry) {
    set_keys(index, entry, entry);
}

void occupancy_remove(tree *index, const StoredEntry *entry) {
    set_keys(index, entry, NULL);
}

static const StoredEntry *first_under(tree index, slice prefix, occupant_test matches,
                                      void *context) {
    for (tree_cursor at = tree_seek(index, prefix);
         tree_next(&at) && slice_starts_with(at.key, prefix);) {
        if (matches(context, at.value)) {
            return at.value;
        }
    }
    return NULL;
}

const StoredEntry *occupancy_search(tree index, location place, occupant_test matches,
                                    void *context) {
    SCOPED(arena_release) arena scratch = {0};
    char *key = folder_key(&scratch, place);
    const StoredEntry *found = first_under(index, slice_of_text(key), matches, context);
    size_t shortest = strlen(key) - strlen(place.path);
    for (size_t length = strlen(key) - 1; found == NULL && length >= shortest; length--) {
        if (key[length - 1] == '/') {
            key[length] = '\0';
            found = first_under(index, (slice){(const uint8_t *)key, length + 1}, matches, context);
        }
    }
    return found;
}

static bool is_another(void *context, const StoredEntry *entry) {
    uint64_t except = *(const uint64_t *)context;
    return entry->id != except && entry->parent_id != except;
}

const StoredEntry *occupancy_find(tree index, location place, uint64_t except) {
    return occupancy_search(index, place, is_another, &except);
}
