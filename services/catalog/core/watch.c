#include "services/catalog/core/core.h"

/* Other replicas' commits show within the poll interval; this one's at once. */
enum { POLL_MS = 250, REPLY_BYTES_TARGET = 1024 * 1024 };

/* Fills a reply with what follows its position, and moves the position on. */
static status gather(arena *memory, const contents *current, ApiWatchResponse *reply) {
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
        ApiEvent *event = (ApiEvent *)at.value;
        PROTO_PUSH(memory, reply, events, event);
        reply->position = event->position;
        bytes += protobuf_c_message_get_packed_size(&event->base);
    }
    reply->position = current->state.position;
    return OK;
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
        ApiWatchResponse reply = API_WATCH_RESPONSE__INIT;
        reply.position = position;
        TRY(gather(&scratch, current, &reply));
        if (first || reply.n_events > 0) {
            TRY(send(context, &reply));
        }
        position = reply.position;
        REQUIRE(position < current->state.position || state_catalog(&current->state) != NULL,
                CATALOG_NOT_FOUND, "Catalog does not exist: %s", catalog.name);
        journal_wait_past(catalog.log, request.call, position, POLL_MS);
    }
}
