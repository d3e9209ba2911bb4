#include "services/catalog/core/core.h"

#include <sodium.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/journal/measures.h"
#include "services/catalog/core/entries.h"

enum {
    REGISTRY_REFRESH_MS = 1000,
    REGISTRY_STALENESS_MS_MAX = 5000,
    START_MS_MAX = 15000,
    REQUEST_ID_BYTES_MAX = 128,
};
#define TABLE_TEXT_BYTES_MAX (16 * MIB)

slice table_json(core_request request, arena *memory, const table_metadata *table) {
    return table_texts_get(request.core->texts, memory, table);
}

status core_read_registry(core_request request, const state **out) {
    return journal_read(journals_registry(request.core->journals), request.call, 0, request.memory,
                        out);
}

status core_recent_registry(core_request request, const state **out) {
    return journal_read(journals_registry(request.core->journals), request.call,
                        REGISTRY_STALENESS_MS_MAX, request.memory, out);
}

/* Consumes the result. */
static void note_registry_read(core *self, int64_t began_ms, status result) {
    LOCK_SCOPE(&self->lock);
    if (!failed(result)) {
        self->registry_read_ms = began_ms;
    } else if (!failed(self->registry_failure) && result.reason != REASON_CANCELLED) {
        log_error("%s", result.message);
    }
    status_release(self->registry_failure);
    self->registry_failure = result;
}

static void refresh_registry(void *context, const call *caller) {
    core *self = context;
    SCOPED(arena_release) arena scratch = {0};
    const state *registry = NULL;
    int64_t began_ms = clock_steady_ms();
    status result =
        core_read_registry(core_own_request(self, caller, &scratch, ANONYMOUS), &registry);
    if (!failed(result)) {
        journals_prune(self->journals, registry);
        measure_roots(self->journals);
    }
    note_registry_read(self, began_ms, result);
    if (registry != NULL) {
        /* The next round asks again, and must not be late. */
        status_release(journals_share_turns(self->journals, &CALL_WITHIN_MS(REGISTRY_REFRESH_MS)));
    }
}

status core_check_ready(core *self) {
    LOCK_SCOPE(&self->lock);
    if (clock_steady_ms() - self->registry_read_ms < REGISTRY_STALENESS_MS_MAX) {
        return OK;
    }
    REQUIRE(failed(self->registry_failure), STORAGE_UNAVAILABLE, "the store does not answer");
    return status_copy(self->registry_failure);
}

/* A damaged catalog must not keep the others from being served, so only a lone one is opened. */
static status open_lone_catalog(core_request request) {
    const state *registry = NULL;
    TRY(core_recent_registry(request, &registry));
    tree_cursor at = tree_start(registry->entries.by_id);
    registered_catalog first;
    if (!registry_next_catalog(registry, &at, &first) ||
        registry_next_catalog(registry, &at, &(registered_catalog){0})) {
        return OK;
    }
    return journal_read(journals_catalog(request.core->journals, first.uuid, request.memory),
                        request.call, 0, request.memory, &(const state *){NULL});
}

/* So that a forgotten flag does not open what was meant to be closed. */
static status check_authenticates(core_request request) {
    const state *registry = NULL;
    TRY(core_recent_registry(request, &registry));
    directory_walk walk =
        directory_children(&registry->entries, NO_PARENT, STORED_ENTRY__KIND_ADMINISTRATOR, "");
    REQUIRE(exposure_of_process()->authenticates || directory_next(&walk) == NULL, MISCONFIGURED,
            "the store has an administrator, so it is served only with --auth");
    return OK;
}

DEFINE_SCOPED(core, core_free)

status core_new(cloud_client *cloud, const char *store_url, core_settings settings, core **out) {
    journals *all = NULL;
    uint64_t replica_id = 0;
    randombytes_buf(&replica_id, sizeof replica_id);
    TRY(journals_new(cloud, store_url, (journal_options){.writer_id = replica_id}, &all));
    SCOPED(core_free) core *self = memory_new(sizeof *self);
    *self = (core){.cloud = cloud,
                   .store_url = memory_copy_text(store_url),
                   .settings = settings,
                   .journals = all,
                   .replica_id = replica_id,
                   .router = relay_new(replica_id),
                   .derived = derived_files_new(),
                   .texts = table_texts_new(TABLE_TEXT_BYTES_MAX)};
    if (settings.peers.count > 0) {
        TRY(peers_new(self->router, settings.peers, settings.service_token, &self->peers));
    }
    SCOPED(arena_release) arena scratch = {0};
    core_request request =
        core_own_request(self, &CALL_WITHIN_MS(START_MS_MAX), &scratch, ANONYMOUS);
    TRY(core_bootstrap(request));
    TRY(check_authenticates(request));
    TRY(open_lone_catalog(request));
    self->registry_read_ms = clock_steady_ms();
    measure_roots(self->journals);
    measure_no_commits_yet();
    self->registry_refresher = ticker_new("registry", REGISTRY_REFRESH_MS,
                                          REGISTRY_STALENESS_MS_MAX, refresh_registry, self);
    *out = TAKE(self);
    return OK;
}

void core_free(core *self) {
    if (self->registry_refresher != NULL) {
        ticker_free(self->registry_refresher);
    }
    if (self->peers != NULL) {
        peers_free(self->peers);
    }
    relay_free(self->router);
    journals_free(self->journals);
    derived_files_free(self->derived);
    table_texts_free(self->texts);
    status_release(self->registry_failure);
    tree_release(&self->mixed_tables);
    free(self->store_url);
    free(self);
}

status find_registered_catalog(core_request request, const state *registry, const char *name,
                               rights *held, registered_catalog *out) {
    text_list parts = text_split(request.memory, name, '.');
    /* The metalake first, or a stranger would learn that it exists. */
    if (parts.count <= 2 && strpbrk(name, ":/") == NULL) {
        TRY(rights_in(request, registry, parts.count == 2 ? parts.items[0] : "", held));
    }
    return registry_find_catalog(registry, name, out);
}

static status find_catalog(open_catalog *catalog, int64_t staleness_ms) {
    core_request request = catalog->request;
    const state *registry = NULL;
    TRY(journal_read(journals_registry(request.core->journals), request.call, staleness_ms,
                     request.memory, &registry));
    TRY(find_registered_catalog(request, registry, catalog->name, &catalog->rights,
                                &catalog->registered));
    catalog->uuid_text = arena_text(request.memory, uuid_format(catalog->registered.uuid).text);
    catalog->log =
        journals_catalog(request.core->journals, catalog->registered.uuid, request.memory);
    return OK;
}

status catalog_open(core_request request, const char *name, open_catalog *out) {
    *out = (open_catalog){.request = request, .name = text_is_empty(name) ? DEFAULT_CATALOG : name};
    status found = find_catalog(out, REGISTRY_STALENESS_MS_MAX);
    if (reason_code(found.reason) != CODE_NOT_FOUND) {
        return found;
    }
    status_release(found);
    return find_catalog(out, 0);
}

status catalog_reopen(open_catalog *catalog) {
    /* Whoever dropped it may have died before the name was released. */
    TRY(catalog_release_name(catalog->request, &catalog->registered));
    return find_catalog(catalog, 0);
}

status catalog_read(open_catalog *catalog, read_kind kind, const state **out) {
    core_request request = catalog->request;
    for (;;) {
        const root *seen = kind == READ_PLAIN ? journal_peek(catalog->log, request.memory) : NULL;
        int64_t staleness_ms =
            seen == NULL ? 0 : seen->contents.state.settings.read_staleness_max_ms;
        /* Grants are in this root, and a revocation has its deadline. */
        if (exposure_of_process()->authenticates) {
            staleness_ms = MIN(staleness_ms, REGISTRY_STALENESS_MS_MAX);
        }
        TRY(journal_read(catalog->log, request.call, staleness_ms, request.memory, out));
        if (state_catalog(*out) != NULL) {
            return see_catalog(catalog, *out);
        }
        TRY(catalog_reopen(catalog));
    }
}

store_access catalog_file_access(const open_catalog *catalog, const state *current, arena *memory) {
    const StoredEntry *own = directory_get(&current->entries, CATALOG_ENTRY_ID);
    return (store_access){catalog->request.core->cloud, catalog->request.call, catalog->uuid_text,
                          PROTO_MAP(memory, own, properties)};
}

status request_key_of(core_request request, const char *request_id,
                      const ProtobufCMessage *const *parts, size_t count, request_key *out) {
    *out = (request_key){.present = !text_is_empty(request_id)};
    if (!out->present) {
        return OK;
    }
    REQUIRE(strlen(request_id) <= REQUEST_ID_BYTES_MAX, LIMIT_EXCEEDED,
            "the idempotency key is longer than the limit of %d bytes", REQUEST_ID_BYTES_MAX);
    SCOPED(buffer_release) buffer bytes = {0};
    uuid id;
    bool is_uuid = uuid_parse(request_id, &id);
    if (is_uuid && !uuid_time_ms(id, &out->made_ms)) {
        out->made_ms = 0;
    }
    buffer_printf(&bytes, "%s%c%s%c", request.who->name, 0,
                  is_uuid ? uuid_format(id).text : request_id, 0);
    crypto_generichash(out->hash, sizeof out->hash, bytes.data, bytes.size, NULL, 0);
    key_set_made_ms(out->hash, out->made_ms);
    /* The id itself is not stored, so it salts the hash of a request that holds a secret. */
    for (size_t i = 0; i < count; i++) {
        size_t size = protobuf_c_message_get_packed_size(parts[i]);
        buffer_printf(&bytes, "%s:%zu:", parts[i]->descriptor->name, size);
        uint8_t *end = buffer_reserve(&bytes, size);
        bytes.size += protobuf_c_message_pack(parts[i], end);
    }
    out->fingerprint = format_checksum(buffer_slice(&bytes));
    return OK;
}

typedef struct {
    journal *log;
    const call *caller;
    uint64_t last_frame_checksum;
    slice bytes;
} checkpoint_offer;

static status offer_here(void *context, UNUSED commit_receipt *out) {
    const checkpoint_offer *offer = context;
    return journal_offer(offer->log, offer->caller, offer->last_frame_checksum, offer->bytes);
}

status core_offer_checkpoint(core_request request, const char *catalog_uuid,
                             uint64_t last_frame_checksum, slice checkpoint_bytes) {
    journal *log = journals_registry(request.core->journals);
    if (!text_is_empty(catalog_uuid)) {
        uuid id;
        REQUIRE(uuid_parse(catalog_uuid, &id), INVALID_ARGUMENT, "`%s` is not a UUID",
                catalog_uuid);
        log = journals_catalog(request.core->journals, id, request.memory);
    }
    checkpoint_offer offer = {log, request.call, last_frame_checksum, checkpoint_bytes};
    return commit_anywhere(
        request, &(relay_order){log, &(request_key){0}, &offer, .write_here = offer_here});
}

status commit_here(core_request request, journal *log, commit_order order, arena *memory,
                   commit_receipt *out) {
    /* Growler's own services have names even where nobody else does. */
    order.committer = exposure_of_process()->authenticates ? author_of(request) : NULL;
    return journal_commit(log, request.call, order, memory, out);
}
