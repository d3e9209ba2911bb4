#include "services/catalog/core/placement.h"

#include "lib/base/clock.h"
#include "lib/store/layout.h"
#include "services/catalog/core/dropped_tables.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/warehouses.h"

#define ALLOWED_KEY "allowed-locations"

static text_list allowed_folders(arena *memory, properties catalog) {
    const char *typed = properties_get(catalog, ALLOWED_KEY);
    return text_split_list(memory, typed == NULL ? "" : typed);
}

status check_allowed_locations(properties catalog) {
    SCOPED(arena_release) arena scratch = {0};
    text_list folders = allowed_folders(&scratch, catalog);
    for (size_t i = 0; i < folders.count; i++) {
        TRY(status_wrap(location_parse(&scratch, folders.items[i], &(location){0}),
                        "Invalid property `" ALLOWED_KEY "`"));
    }
    return OK;
}

status check_allowed(const open_catalog *catalog, const state *current, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    text_list folders =
        allowed_folders(&scratch, PROTO_MAP(&scratch, state_catalog(current), properties));
    if (folders.count == 0) {
        return OK;
    }
    ARENA_PUSH(&scratch, folders.items, folders.count,
               catalog_warehouse(catalog, current, &scratch));
    location place;
    TRY(location_parse(&scratch, url, &place));
    REQUIRE(locations_cover(folders, place), INVALID_ARGUMENT,
            "Invalid location `%s`: it is outside the catalog's warehouse and its `" ALLOWED_KEY
            "`",
            url);
    return OK;
}

static status check_external(const open_catalog *catalog, const state *current, location warehouse,
                             const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    TRY(location_parse(&scratch, url, &place));
    if (!exposure_of_process()->authenticates || location_contains(warehouse, place)) {
        return OK;
    }
    const core *self = catalog->request.core;
    TRY(status_wrap(require_privilege(&catalog->rights, &current->entries, state_catalog(current),
                                      PRIVILEGE(USE_EXTERNAL_LOCATION)),
                    "`%s` is outside the warehouse", url));
    TRY(check_outside_other_warehouses(self, catalog->rights.registry, catalog->registered.uuid,
                                       url));
    return check_file_root(self, url);
}

typedef struct {
    const rights *held;
    const state *current;
    uint64_t own_id; /* It and its children are not in the way. */
} newcomer;

/* Whoever takes a dropped table's place can read its data, and ends its undrop and its purge. */
static bool is_in_the_way(void *context, const StoredEntry *entry) {
    const newcomer *who = context;
    if (entry->kind_case != STORED_ENTRY__KIND_DROPPED_TABLE) {
        return entry->id != who->own_id && entry->parent_id != who->own_id;
    }
    const StoredDroppedTableEntry *dropped = entry->dropped_table;
    bool is_abandoned =
        dropped_duty_at(&who->current->settings, dropped, clock_wall_ms()) == DROPPED_TO_FORGET;
    return !is_abandoned &&
           (dropped->purge != NULL || !owns_dropped_table(who->held, who->current, entry));
}

static status refuse_dropped_place(const state *current, const StoredEntry *other,
                                   const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    const StoredPurge *purge = other->dropped_table->purge;
    const char *why = purge == NULL      ? "whose place only its owner may take"
                      : !purge->finished ? "which is being purged"
                                         : "whose place stays closed for a day, as an attempt to "
                                           "purge it was interrupted and may yet go on";
    return FAIL(INVALID_ARGUMENT,
                "Invalid location `%s`: it overlaps the location of the dropped table %s, %s", url,
                display_namespace(&scratch, dropped_path(&scratch, &current->entries, other)), why);
}

static status check_vacant(const open_catalog *catalog, const state *current,
                           const StoredEntry *owner, location place, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    uint64_t own_id = owner == NULL                                          ? NO_PARENT
                      : owner->kind_case == STORED_ENTRY__KIND_MODEL_VERSION ? owner->parent_id
                                                                             : owner->id;
    const StoredEntry *other = occupancy_search(current->entries.by_location, place, is_in_the_way,
                                                &(newcomer){&catalog->rights, current, own_id});
    if (other == NULL) {
        return OK;
    }
    REQUIRE(rights_see(&catalog->rights, &current->entries, other), INVALID_ARGUMENT,
            "Invalid location `%s`: it is not available", url);
    if (other->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE) {
        return refuse_dropped_place(current, other, url);
    }
    return FAIL(INVALID_ARGUMENT,
                "Invalid location `%s`: it overlaps the location of another object (%s %s)", url,
                kind_title(other->kind_case),
                display_namespace(&scratch, directory_path(&scratch, &current->entries, other)));
}

/* A credential for the place would reach the objects that others create there later. */
static status check_no_default_within(const open_catalog *catalog, const state *current,
                                      const StoredEntry *holder, standing towards, location place,
                                      const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    properties all = PROTO_MAP(&scratch, holder, properties);
    for (size_t i = 0; !towards.owns && i < all.count; i++) {
        if (text_equal(all.items[i].key, "location") ||
            text_starts_with(all.items[i].key, "location-")) {
            location folder;
            SCOPED(status_release)
            status parsed = location_parse(&scratch, all.items[i].value, &folder);
            REQUIRE(failed(parsed) || !location_contains(place, folder), INVALID_ARGUMENT,
                    "Invalid location `%s`: it is not available", url);
        }
    }
    directory_walk walk =
        directory_children(&current->entries, holder->id, STORED_ENTRY__KIND_NAMESPACE, "");
    for (const StoredEntry *below; !towards.owns && (below = directory_next(&walk)) != NULL;) {
        TRY(check_no_default_within(catalog, current, below,
                                    standing_below(&catalog->rights, towards, below), place, url));
    }
    return OK;
}

status check_placement(const open_catalog *catalog, const state *current, const StoredEntry *owner,
                       text_list locations) {
    SCOPED(arena_release) arena scratch = {0};
    text_list held = entry_locations(&scratch, owner);
    location warehouse;
    TRY(location_parse(&scratch, catalog_warehouse(catalog, current, &scratch), &warehouse));
    for (size_t i = 0; i < locations.count; i++) {
        const char *url = locations.items[i];
        location place;
        TRY(location_parse(&scratch, url, &place));
        if (locations_cover(held, place)) {
            continue;
        }
        warehouse_part part;
        TRY(layout_check_folder(url));
        TRY(check_allowed(catalog, current, url));
        TRY(check_external(catalog, current, warehouse, url));
        TRY(layout_find_warehouse(catalog->request.core->store_url, url, &part));
        REQUIRE(!location_contains(place, warehouse) && !part.holds_one, INVALID_ARGUMENT,
                "Invalid location `%s`: it holds a catalog's warehouse", url);
        TRY(check_vacant(catalog, current, owner, place, url));
        const StoredEntry *top = state_catalog(current);
        TRY(check_no_default_within(catalog, current, top,
                                    standing_of(&catalog->rights, &current->entries, top), place,
                                    url));
    }
    return OK;
}

status check_readable(const open_catalog *catalog, const state *current, const StoredEntry *owner,
                      const char *url) {
    return exposure_of_process()->authenticates
               ? check_placement(catalog, current, owner, (text_list){&url, 1})
               : OK;
}
