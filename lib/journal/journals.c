#include "lib/journal/journals.h"

#include <stdlib.h>

#include "lib/base/log.h"
#include "lib/proto/proto.h"
#include "lib/store/layout.h"
#include "lib/store/probe.h"

enum { PROBE_MS_MAX = 10000 };

struct journals {
    cloud_client *cloud;
    char *store_url;
    store_traits traits;
    journal *registry;

    pthread_mutex_t lock;
    tree catalogs; /* Journals by uuid. */
};

status journals_new(cloud_client *cloud, const char *store_url, journals **out) {
    SCOPED(arena_release) arena scratch = {0};
    store_access access = {.cloud = cloud, .call = &CALL_WITHIN_MS(PROBE_MS_MAX)};
    store_findings found;
    TRY(store_probe(&access, store_url, &scratch, &found));
    if (found.why_no_appends != NULL) {
        log_info("commits will replace the root, as %s does not append: %s", store_url,
                 found.why_no_appends);
    }
    store_traits traits = found.traits;
    *out = memory_new(sizeof **out);
    **out = (journals){
        .cloud = cloud,
        .store_url = memory_copy_text(store_url),
        .traits = traits,
        .registry = journal_new(cloud, layout_registry(&scratch, store_url), traits,
                                OBJECT_REGISTRY, (uuid){{0}}),
    };
    return OK;
}

void journals_free(journals *all) {
    tree_release(&all->catalogs);
    shared_release(all->registry);
    free(all->store_url);
    free(all);
}

store_traits journals_store_traits(const journals *all) {
    return all->traits;
}

journal *journals_registry(journals *all) {
    return all->registry;
}

journal *journals_catalog(journals *all, uuid catalog, arena *memory) {
    LOCK_SCOPE(&all->lock);
    journal *found = shared_retain(tree_get(all->catalogs, SLICE_OF(catalog)));
    if (found == NULL) {
        found = journal_new(all->cloud, layout_root(memory, all->store_url, catalog), all->traits,
                            OBJECT_ROOT, catalog);
        tree_put(&all->catalogs, SLICE_OF(catalog), found);
    }
    return arena_hold(memory, found);
}

void journals_prune(journals *all, const state *registry) {
    /* Released after the lock, as closing a journal waits for its thread. */
    SCOPED(tree_release) tree previous = {0};
    LOCK_SCOPE(&all->lock);
    previous = TAKE(all->catalogs);
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        const journal *open = tree_get(previous, SLICE_OF(each.uuid));
        if (open != NULL) {
            tree_put(&all->catalogs, SLICE_OF(each.uuid), open);
        }
    }
}

static bool describe(const state *registry, const StoredEntry *entry, registered_catalog *out) {
    if (entry == NULL || entry->kind_case != STORED_ENTRY__KIND_CATALOG_NAME) {
        return false;
    }
    out->metalake = directory_get(&registry->entries, entry->parent_id);
    out->entry = entry;
    return out->metalake != NULL &&
           uuid_from_bytes(slice_of_proto(entry->catalog_name->uuid), &out->uuid);
}

status registry_find_metalake(const state *registry, const char *name, const StoredEntry **out) {
    name = text_is_empty(name) ? DEFAULT_METALAKE : name;
    *out = directory_find(&registry->entries, NO_PARENT, GROUP_METALAKES, name);
    REQUIRE(*out != NULL, METALAKE_NOT_FOUND, "Metalake does not exist: %s", name);
    return OK;
}

status registry_find_catalog(const state *registry, const char *name, registered_catalog *out) {
    SCOPED(arena_release) arena scratch = {0};
    name = text_is_empty(name) ? DEFAULT_CATALOG : name;
    text_list parts = text_split(&scratch, name, '.');
    REQUIRE(parts.count <= 2 && strpbrk(name, ":/") == NULL, CATALOG_NOT_FOUND,
            "Catalog does not exist: %s (a catalog is named CATALOG or METALAKE.CATALOG)", name);
    const StoredEntry *metalake = NULL;
    TRY(registry_find_metalake(registry, parts.count == 2 ? parts.items[0] : "", &metalake));
    const StoredEntry *entry = directory_find(&registry->entries, metalake->id, GROUP_CATALOGS,
                                              parts.items[parts.count - 1]);
    REQUIRE(describe(registry, entry, out), CATALOG_NOT_FOUND, "Catalog does not exist: %s", name);
    return OK;
}

bool registry_next_catalog(const state *registry, tree_cursor *at, registered_catalog *out) {
    while (tree_next(at)) {
        if (describe(registry, at->value, out)) {
            return true;
        }
    }
    return false;
}
