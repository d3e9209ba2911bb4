/* The first start on a store. Any number of processes may race through it, or die within it. */
#include "lib/base/parallel.h"
#include "lib/store/layout.h"
#include "services/catalog/core/entries.h"

typedef struct {
    const store_access *access;
    const char *url;
    bool exists;
} probe;

static status run_probe(void *probes, size_t i) {
    probe *self = (probe *)probes + i;
    return store_exists(self->access, self->url, &self->exists);
}

static status ensure_registry(core_request request) {
    store_access access = {.cloud = request.core->cloud, .call = request.call};
    const char *url = layout_registry(request.memory, request.core->store_url);
    const char *inventory = layout_backup_inventory(request.memory, request.core->store_url);
    probe probes[] = {{&access, url, false}, {&access, inventory, false}};
    TRY(parallel_for(COUNT_OF(probes), run_probe, probes));
    /* It shares its tables' files with the live store, which its purges would delete. */
    REQUIRE(!probes[0].exists || !probes[1].exists, MISCONFIGURED,
            "%s is a backup: bring it back with `growler restore`, or, if its store is gone for "
            "good, delete %s",
            request.core->store_url, inventory);
    if (probes[0].exists) {
        return OK;
    }
    /* The registry is written before any root, so roots without it mean that it was lost. Reading
     * it then says so, or finds it if another process has just made both. */
    text_list roots;
    TRY(store_list(&access, layout_catalogs(request.memory, request.core->store_url), 1,
                   request.memory, &roots));
    if (roots.count > 0) {
        return OK;
    }
    return store_ensure_file(
        &access, url,
        root_create(request.memory, OBJECT_REGISTRY, uuid_random(), uuid_random(), NULL));
}

static bool is_untouched(const state *registry) {
    return registry->position == 0;
}

static status name_defaults(void *context, const state *registry, arena *memory,
                            StoredRecord *record) {
    if (is_untouched(registry)) {
        StoredEntry *metalake = metalake_entry(memory, "", DEFAULT_METALAKE);
        record_create(memory, registry, record, metalake);
        record_create(
            memory, registry, record,
            catalog_name_entry(memory, metalake, DEFAULT_CATALOG, *(const uuid *)context));
    }
    return OK;
}

status core_bootstrap(core_request request) {
    TRY(ensure_registry(request));
    const state *registry = NULL;
    TRY(core_read_registry(request, &registry));
    if (!is_untouched(registry)) {
        return OK;
    }
    /* Racing processes derive the same ids, and so leave no second root behind. */
    journal *log = journals_registry(request.core->journals);
    uuid id = uuid_derive(journal_peek(log, request.memory)->header.owner,
                          slice_of_text(DEFAULT_CATALOG));
    properties settings =
        PROPERTIES(request.memory, {"credential-providers", "none"},
                   {"fileio.catalog.inline", "true"}, {"fileio.catalog.inline.manifests", "true"});
    TRY(catalog_write_root(request, id, uuid_derive(id, slice_of_text("incarnation")),
                           catalog_own_entry(request.memory, "", "", settings)));
    return commit_here(request, log, (commit_order){.build = name_defaults, .context = &id},
                       request.memory, &(commit_receipt){0});
}
