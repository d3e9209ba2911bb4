/* What the core's own files share: the process's state, and a request's hold on one catalog. */
#pragma once

#include "lib/base/ticker.h"
#include "lib/base/turns.h"
#include "lib/derived/derived.h"
#include "lib/iceberg/table_texts.h"
#include "lib/journal/journals.h"
#include "lib/proto/proto.h"
#include "services/catalog/core/peers.h"
#include "services/catalog/core/rights.h"

struct core {
    cloud_client *cloud;
    char *store_url;
    core_settings settings;
    journals *journals;
    uint64_t replica_id;
    relay *router;
    peers *peers; /* NULL without any. */
    derived_files *derived;
    table_texts *texts;
    turns committers;
    ticker *registry_refresher;

    pthread_mutex_t lock; /* Guards all below. */
    int64_t registry_read_ms;
    status registry_failure;
    tree mixed_tables; /* Those already warned about, by uuid. */
};

/* The registry as it is now, and as it was at most a few seconds ago. */
MUST_USE status core_read_registry(core_request request, const state **out);
MUST_USE status core_recent_registry(core_request request, const state **out);

typedef struct {
    core_request request;
    const char *name; /* As the caller gave it. */
    registered_catalog registered;
    const char *uuid_text;
    journal *log;
    rights rights;
} open_catalog;

/* By `CATALOG` or `METALAKE.CATALOG`, in a metalake of the requester's. */
MUST_USE status find_registered_catalog(core_request request, const state *registry,
                                        const char *name, rights *held, registered_catalog *out);

/* Finds a catalog in a registry that is at most a few seconds old. */
MUST_USE status catalog_open(core_request request, const char *name, open_catalog *out);

/* After finding its tombstone: moves to the catalog that has the name now, or fails with
 * CATALOG_NOT_FOUND. */
MUST_USE status catalog_reopen(open_catalog *catalog);

/* The state of a catalog that is not dropped, and that the requester sees. A plain read may be as
 * stale as its settings allow. */
typedef enum { READ_CURRENT, READ_PLAIN } read_kind;
MUST_USE status catalog_read(open_catalog *catalog, read_kind kind, const state **out);

/* The way to its tables' files. */
store_access catalog_file_access(const open_catalog *catalog, const state *current, arena *memory);

/* An absent key for an empty id. `parts` are the messages that make up the request. */
MUST_USE status request_key_of(core_request request, const char *request_id,
                               const ProtobufCMessage *const *parts, size_t count,
                               request_key *out);

/* journal_commit, in the requester's name. Every record of the core is written through it. */
MUST_USE status commit_here(core_request request, journal *log, commit_order order, arena *memory,
                            commit_receipt *out);

/* relay_commit, for an order that has its journal, key and way to be written here. One that is
 * not run here fails, so that its handler goes no further (see core_peer_answer). */
MUST_USE status commit_anywhere(core_request request, relay_order *order);

/* Creates the registry, and the default metalake and catalog, unless that was ever done. */
MUST_USE status core_bootstrap(core_request request);

/* Writes a new catalog's root. Finding it there already is success if the incarnation is the same.
 */
MUST_USE status catalog_write_root(core_request request, uuid id, uuid incarnation,
                                   const StoredEntry *own_entry);
StoredEntry *catalog_own_entry(arena *memory, const char *author, const char *comment,
                               properties settings);
StoredEntry *catalog_name_entry(arena *memory, const StoredEntry *metalake, const char *name,
                                uuid id);
StoredEntry *metalake_entry(arena *memory, const char *author, const char *name);

/* Removes the name of a catalog whose root has its tombstone. */
MUST_USE status catalog_release_name(core_request request, const registered_catalog *dropped);

/* For a failure to read back what has committed, which must not look like a refusal. */
static inline MUST_USE status after_commit(status reading) {
    return status_as(
        REASON_COMMIT_STATE_UNKNOWN,
        status_wrap(reading, "the change was applied, but its result cannot be shown"));
}
