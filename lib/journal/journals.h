/* The journals of one store: its registry, and each catalog's once it is asked for. Thread-safe. */
#pragma once

#include "lib/journal/journal.h"

typedef struct journals journals;

/* Probes the store (probe.h), and reads no root. The cloud client must outlive the result.
 * The catalogs' journals take the options, with writer ids that count up from any that is given. */
MUST_USE status journals_new(cloud_client *cloud, const char *store_url, journal_options options,
                             journals **out);
void journals_free(journals *all);
DEFINE_SCOPED(journals, journals_free)

store_traits journals_store_traits(const journals *all);

/* Borrowed. */
journal *journals_registry(journals *all);

/* Held by the arena. Ask only for a catalog that the registry names. */
journal *journals_catalog(journals *all, uuid catalog, arena *memory);

/* Those that have been asked for, by uuid. */
MUST_USE tree journals_open_catalogs(journals *all);

/* Lets go of the journals of catalogs that the registry no longer names. */
void journals_prune(journals *all, const state *registry);

/* Keeps replicas from starving each other; call it after each refresh of the registry. One that
 * keeps losing races for a root writes a record to the registry that changes nothing, and a replica
 * that finds another's record there gives way. */
MUST_USE status journals_share_turns(journals *all, const call *caller);

/* A catalog as the registry knows it. The entries are borrowed from the registry's state. */
typedef struct {
    const StoredEntry *metalake;
    const StoredEntry *entry;
    uuid uuid;
} registered_catalog;

/* An empty name means the default. Fails with METALAKE_NOT_FOUND. */
MUST_USE status registry_find_metalake(const state *registry, const char *name,
                                       const StoredEntry **out);

/* Finds `CATALOG` or `METALAKE.CATALOG`; an empty name means the default.
 * Fails with CATALOG_NOT_FOUND or METALAKE_NOT_FOUND. */
MUST_USE status registry_find_catalog(const state *registry, const char *name,
                                      registered_catalog *out);

/* for (tree_cursor at = tree_start(registry->entries.by_id); registry_next_catalog(...);) */
bool registry_next_catalog(const state *registry, tree_cursor *at, registered_catalog *out);
