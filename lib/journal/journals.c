#include "lib/journal/journals.h"

#include <sodium.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/journal/measures.h"
#include "lib/proto/proto.h"
#include "lib/store/layout.h"
#include "lib/store/probe.h"

enum { PROBE_MS_MAX = 10000 };

struct journals {
    cloud_client *cloud;
    char *store_url;
    store_traits traits;
    journal *registry;
    uint64_t registry_writer_id;

    /* journals_share_turns' own. */
    bool has_looked;
    uint64_t registry_position;

    pthread_mutex_t lock;
    journal_options next_options;
    tree catalogs; /* Journals by uuid. */
};

status journals_new(cloud_client *cloud, const char *store_url, journal_options options,
                    journals **out) {
    SCOPED(arena_release) arena scratch = {0};
    store_access access = {.cloud = cloud, .call = &CALL_WITHIN_MS(PROBE_MS_MAX)};
    store_findings found;
    TRY(store_probe(&access, store_url, &scratch, &found));
    if (found.why_no_appends != NULL) {
        log_info("commits will replace the root, as %s does not append: %s", store_url,
                 found.why_no_appends);
    }
    measure_nothing_yet();
    store_traits traits = found.traits;
    uint64_t writer_id = 0;
    randombytes_buf(&writer_id, sizeof writer_id);
    *out = memory_new(sizeof **out);
    **out = (journals){
        .cloud = cloud,
        .store_url = memory_copy_text(store_url),
        .traits = traits,
        .registry =
            journal_new(cloud, layout_registry(&scratch, store_url), traits, OBJECT_REGISTRY,
                        (uuid){{0}}, (journal_options){.writer_id = writer_id}),
        .registry_writer_id = writer_id,
        .next_options = options,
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
                            OBJECT_ROOT, catalog, all->next_options);
        all->next_options.writer_id += all->next_options.writer_id != 0;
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

tree journals_open_catalogs(journals *all) {
    LOCK_SCOPE(&all->lock);
    return tree_copy(all->catalogs);
}

static status change_nothing(UNUSED void *context, UNUSED const state *current,
                             UNUSED arena *memory, UNUSED StoredRecord *record) {
    return OK;
}

status journals_share_turns(journals *all, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(tree_release) tree open = journals_open_catalogs(all);
    const ledger *book = &journal_peek(all->registry, &scratch)->contents.ledger;
    bool is_asked = all->has_looked &&
                    ledger_rivals_after(book, all->registry_writer_id, all->registry_position) > 0;
    all->has_looked = true;
    all->registry_position = book->position;
    bool is_starved = false;
    for (tree_cursor at = tree_start(open); tree_next(&at);) {
        journal *log = (journal *)at.value;
        if (journal_is_starved(log)) {
            is_starved = true;
        } else if (is_asked) {
            journal_give_way(log);
        }
    }
    if (!is_starved) {
        return OK;
    }
    /* It is the key that makes it a record. */
    commit_order order = {change_nothing, .key.present = true};
    randombytes_buf(order.key.hash, sizeof order.key.hash);
    key_set_made_ms(order.key.hash, clock_wall_ms());
    return journal_commit(all->registry, caller, order, &scratch, &(commit_receipt){0});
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
