#include "services/catalog/core/warehouses.h"

#include "lib/store/layout.h"
#include "services/catalog/core/entries.h"
#include "services/catalog/core/locations.h"

status check_outside_other_warehouses(const core *self, const state *registry, uuid own,
                                      const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    warehouse_part part;
    location place;
    TRY(layout_find_warehouse(self->store_url, url, &part));
    TRY(location_parse(&scratch, url, &place));
    bool overlaps = (part.holds_one || part.is_within_one) && !uuid_equal(part.catalog, own);
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         !overlaps && registry_next_catalog(registry, &at, &each);) {
        const StoredCatalogNameEntry *other = each.entry->catalog_name;
        for (size_t i = 0; !uuid_equal(each.uuid, own) && i < other->n_warehouses; i++) {
            location taken;
            TRY(location_parse(&scratch, other->warehouses[i], &taken));
            overlaps = overlaps || location_overlaps(taken, place);
        }
    }
    REQUIRE(!overlaps, INVALID_ARGUMENT,
            "Invalid location `%s`: it overlaps another catalog's warehouse", url);
    return OK;
}

status check_file_root(const core *self, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    warehouse_part part;
    TRY(layout_resolve(&scratch, url, &place));
    TRY(layout_find_warehouse(self->store_url, url, &part));
    REQUIRE(!exposure_of_process()->authenticates || !text_equal(place.scheme, "file") ||
                part.is_within_one || locations_cover(self->settings.file_roots, place),
            INVALID_ARGUMENT,
            "Invalid location `%s`: with authentication, a local one must be in the catalog's "
            "warehouse or under one of --file-roots",
            url);
    return OK;
}

typedef struct {
    const open_catalog *catalog;
    const char *url;
} claim;

static status build_claim(void *context, const state *registry, arena *memory,
                          StoredRecord *record) {
    const claim *wanted = context;
    const open_catalog *catalog = wanted->catalog;
    const StoredEntry *old = directory_get(&registry->entries, catalog->registered.entry->id);
    REQUIRE(old != NULL, CATALOG_NOT_FOUND, "Catalog does not exist: %s", catalog->name);
    text_list held = PROTO_TEXTS(old->catalog_name, warehouses);
    if (text_list_has(held, wanted->url)) {
        return OK;
    }
    TRY(check_outside_other_warehouses(catalog->request.core, registry, catalog->registered.uuid,
                                       wanted->url));
    StoredEntry *entry = entry_revise(memory, author_of(catalog->request), old);
    entry->catalog_name = PROTO_NEW(memory, StoredCatalogNameEntry);
    entry->catalog_name->uuid = old->catalog_name->uuid;
    for (size_t i = 0; i <= held.count; i++) {
        PROTO_PUSH(memory, entry->catalog_name, warehouses,
                   i < held.count ? held.items[i] : wanted->url);
    }
    record_put(memory, record, entry);
    return OK;
}

status warehouse_claim(const open_catalog *catalog, const char *url) {
    core_request request = catalog->request;
    return commit_here(request, journals_registry(request.core->journals),
                       (commit_order){.build = build_claim, .context = &(claim){catalog, url}},
                       request.memory, &(commit_receipt){0});
}
