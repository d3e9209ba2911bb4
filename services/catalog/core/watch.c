#include "services/catalog/core/entries.h"

/* Other replicas' commits show within the poll interval; this one's at once. */
enum { POLL_MS = 250, REPLY_BYTES_TARGET = 1024 * 1024 };

static bool saw(const rights *held, const directory *entries, uint64_t id) {
    return rights_see(held, entries, directory_get(entries, id));
}

/* An object shows if the grants of its time allowed that and, if it still exists, today's do too.
 * NULL if none is left. */
static ApiEvent *as_seen(arena *memory, const rights *held, const event *told,
                         const directory *now) {
    if (held->is_unlimited) {
        return (ApiEvent *)told->shown;
    }
    ApiEvent *shown = PROTO_NEW(memory, ApiEvent);
    shown->position = told->shown->position;
    shown->commit_time_ms = told->shown->commit_time_ms;
    for (size_t i = 0; i < told->shown->n_objects; i++) {
        ApiObjectEvent *object = PROTO_COPY(memory, told->shown->objects[i]);
        bool saw_before = saw(held, &told->before, object->id);
        bool was_removed = directory_get(&told->after, object->id) == NULL;
        if ((was_removed ? saw_before : saw(held, &told->after, object->id)) &&
            (directory_get(now, object->id) == NULL || saw(held, now, object->id))) {
            object->n_previous_path = saw_before ? object->n_previous_path : 0;
            PROTO_PUSH(memory, shown, objects, object);
        }
    }
    return shown->n_objects == 0 ? NULL : shown;
}

/* Fills a reply with what follows its position, and moves the position on. */
static status gather(arena *memory, const rights *held, const contents *current,
                     ApiWatchResponse *reply) {
    REQUIRE(reply->position >= current->events_after, POSITION_TOO_OLD,
            "position %" PRIu64 " is too old: the oldest that can be resumed from is %" PRIu64
            ". Watch from now, and then read the catalog afresh",
            reply->position, current->events_after);
    REQUIRE(reply->position <= current->state.position, INVALID_ARGUMENT,
            "position %" PRIu64 " is past the catalog's latest, %" PRIu64, reply->position,
            current->state.position);
    size_t bytes = 0;
    for (tree_cursor at = tree_seek(current->events, TREE_KEY(reply->position + 1));
         tree_next(&at);) {
        if (bytes >= REPLY_BYTES_TARGET) {
            return OK;
        }
        ApiEvent *shown = as_seen(memory, held, at.value, &current->state.entries);
        if (shown != NULL) {
            PROTO_PUSH(memory, reply, events, shown);
            reply->position = shown->position;
            bytes += protobuf_c_message_get_packed_size(&shown->base);
        }
    }
    reply->position = current->state.position;
    return OK;
}

/* A stream outlives tokens and roles, so they are looked at afresh for each reply. */
static status renew_rights(const open_catalog *catalog, arena *memory, rights *out) {
    core_request request = catalog->request;
    request = core_request_new(request.core, request.call, memory, request.who->from, "");
    const state *registry = NULL;
    TRY(core_authenticate(request));
    TRY(core_recent_registry(request, &registry));
    const StoredEntry *metalake =
        directory_get(&registry->entries, catalog->registered.metalake->id);
    *out = (rights){.is_unlimited = true, .at_metalake.sees = true, .who = request.who};
    REQUIRE(metalake != NULL || request.who->is_unlimited, CATALOG_NOT_FOUND,
            "Catalog does not exist: %s", catalog->name);
    return metalake == NULL ? OK : rights_in(request, registry, metalake->name, out);
}

status catalog_watch(core_request request, const ApiWatchRequest *in,
                     status (*send)(void *context, const ApiWatchResponse *events), void *context) {
    open_catalog catalog;
    const state *start = NULL;
    TRY(catalog_open(request, in->catalog, &catalog));
    TRY(catalog_read(&catalog, READ_CURRENT, &start));
    uint64_t position =
        in->start_case == API_WATCH_REQUEST__START__NOT_SET ? start->position : in->after_position;
    for (bool first = true;; first = false) {
        SCOPED(arena_release) arena scratch = {0};
        TRY(call_check(request.call));
        TRY(journal_read(catalog.log, request.call, POLL_MS, &scratch, &(const state *){NULL}));
        const contents *current = &journal_peek(catalog.log, &scratch)->contents;
        TRY(renew_rights(&catalog, &scratch, &catalog.rights));
        catalog.rights.who = request.who; /* The audit log is told through this one. */
        TRY(see_catalog(&catalog, &current->state));
        ApiWatchResponse reply = API_WATCH_RESPONSE__INIT;
        reply.position = position;
        TRY(gather(&scratch, &catalog.rights, current, &reply));
        if (first || reply.n_events > 0) {
            TRY(send(context, &reply));
        }
        position = reply.position;
        REQUIRE(position < current->state.position || state_catalog(&current->state) != NULL,
                CATALOG_NOT_FOUND, "Catalog does not exist: %s", catalog.name);
        journal_wait_past(catalog.log, request.call, position, POLL_MS);
    }
}
