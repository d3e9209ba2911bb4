/* A catalog's events, listed and streamed, as far as the requester may see them. */
#include "services/catalog/core/entries.h"

/* Other replicas' commits show within the poll interval; this one's at once. */
enum { POLL_MS = 250, REPLY_BYTES_TARGET = 1024 * 1024 };

static bool saw(const rights *held, const directory *entries, uint64_t id) {
    return rights_see(held, entries, directory_get(entries, id));
}

/* Who looks, and at which part of the catalog as it is now. */
typedef struct {
    const rights *held;
    text_list path;
    const contents *current;
} viewpoint;

static bool begins_with(text_list path, text_list start) {
    size_t same = 0;
    while (same < MIN(path.count, start.count) && text_equal(path.items[same], start.items[same])) {
        same++;
    }
    return same == start.count;
}

static bool is_within(const ApiObjectEvent *object, text_list path) {
    return begins_with(PROTO_TEXTS(object, path), path) ||
           begins_with(PROTO_TEXTS(object, previous_path), path);
}

/* An object shows if the grants of its time allowed that and, if it still exists, today's do too.
 * NULL if it does not. */
static ApiObjectEvent *object_as_seen(arena *memory, viewpoint from, const event *told,
                                      const ApiObjectEvent *object) {
    const directory *now = &from.current->state.entries;
    bool saw_before = saw(from.held, &told->before, object->id);
    bool was_removed = directory_get(&told->after, object->id) == NULL;
    if (!(was_removed ? saw_before : saw(from.held, &told->after, object->id)) ||
        (directory_get(now, object->id) != NULL && !saw(from.held, now, object->id))) {
        return NULL;
    }
    ApiObjectEvent *shown = PROTO_NEW(memory, ApiObjectEvent);
    *shown = *object;
    shown->n_previous_path = saw_before ? object->n_previous_path : 0;
    /* Or asking for a hidden former name would confirm it. */
    return is_within(shown, from.path) ? shown : NULL;
}

/* NULL if none of its objects is left. It borrows from the event. */
static ApiEvent *as_seen(arena *memory, viewpoint from, const event *told) {
    if (from.held->is_unlimited && from.path.count == 0) {
        return (ApiEvent *)told->shown;
    }
    ApiEvent kept = *told->shown;
    kept.objects = NULL;
    kept.n_objects = 0;
    for (size_t i = 0; i < told->shown->n_objects; i++) {
        ApiObjectEvent *object = told->shown->objects[i];
        if (!is_within(object, from.path)) {
            continue;
        }
        object = from.held->is_unlimited ? object : object_as_seen(memory, from, told, object);
        if (object != NULL) {
            PROTO_PUSH(memory, &kept, objects, object);
        }
    }
    if (kept.n_objects == 0) {
        return NULL;
    }
    ApiEvent *shown = PROTO_NEW(memory, ApiEvent);
    *shown = kept;
    return shown;
}

/* A token is the position of the last event of its page. */
static status read_page_token(const char *token, uint64_t *before) {
    int64_t position = INT64_MAX;
    REQUIRE(text_is_empty(token) || (text_to_int64(token, &position) && position > 0),
            INVALID_ARGUMENT, "the page token is not one that this catalog gave out");
    *before = (uint64_t)position;
    return OK;
}

status catalog_list_events(core_request request, const char *catalog, text_list path,
                           page_request page, ApiListEventsResponse *out) {
    arena *memory = request.memory;
    uint64_t before = 0;
    TRY(read_page_token(page.token, &before));
    open_catalog opened;
    TRY(catalog_open(request, catalog, &opened));
    TRY(catalog_read(&opened, READ_PLAIN, &(const state *){NULL}));
    const contents *current = &journal_peek(opened.log, memory)->contents;
    TRY(see_catalog(&opened, &current->state));
    out->position = current->state.position;
    out->kept_after_position = current->events_after;

    /* A tree is walked only forwards. */
    const event **earlier = ARENA_ARRAY(memory, const event *, current->events.count);
    size_t count = 0;
    for (tree_cursor at = tree_start(current->events);
         tree_next(&at) && ((const event *)at.value)->shown->position < before;) {
        earlier[count++] = at.value;
    }
    size_t bytes = 0;
    while (count-- > 0) {
        ApiEvent *shown =
            as_seen(memory, (viewpoint){&opened.rights, path, current}, earlier[count]);
        if (shown == NULL) {
            continue;
        }
        if (bytes >= REPLY_BYTES_TARGET || (page.size > 0 && out->n_events == page.size)) {
            out->next_page_token = text_from_int64(memory, (int64_t)before);
            break;
        }
        PROTO_PUSH(memory, out, events, shown);
        before = shown->position;
        bytes += protobuf_c_message_get_packed_size(&shown->base);
    }
    return OK;
}

/* Fills a reply with what follows its position, and moves the position on. */
static status gather(arena *memory, viewpoint from, ApiWatchResponse *reply) {
    const contents *current = from.current;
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
        ApiEvent *shown = as_seen(memory, from, at.value);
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
        TRY(gather(&scratch, (viewpoint){&catalog.rights, PROTO_TEXTS(in, path), current}, &reply));
        /* The place to resume from must keep up, or it would grow too old on a quiet path. */
        if (first || reply.n_events > 0 || (in->n_path > 0 && reply.position > position)) {
            TRY(send(context, &reply));
        }
        position = reply.position;
        REQUIRE(position < current->state.position || state_catalog(&current->state) != NULL,
                CATALOG_NOT_FOUND, "Catalog does not exist: %s", catalog.name);
        journal_wait_past(catalog.log, request.call, position, POLL_MS);
    }
}
