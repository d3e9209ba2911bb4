/* One REST request and its reply, as the handlers see it. */
#pragma once

#include "lib/http/server.h"
#include "lib/json/json.h"
#include "lib/proto/proto.h"
#include "services/catalog/core/api.h"

/* Joins a namespace's levels in a path or a query. */
#define LEVEL_SEPARATOR '\x1f'

typedef struct {
    core_request core;
    arena *memory;
    const http_server_request *request;
    http_server_reply *reply;

    const char *route; /* Its pattern, once that is known. */

    /* From the path, as far as the route has them. */
    const char *catalog;
    ApiIdentifier *name;
    relation_kind kind;

    json_t *body; /* Parsed for the routes that take one. */
    buffer json;  /* The reply. Left empty, it is 204. */
    slice inset;  /* A part of it that is held elsewhere, and belongs at `inset_at`. */
    size_t inset_at;
    bool renders_own_failure;
} exchange;

/* The options of a commit whose reply shows the object, or shows nothing. */
commit_options exchange_showing(const exchange *self);
commit_options exchange_silent(const exchange *self);
MUST_USE status exchange_commit(const exchange *self, ApiChange *change, commit_options options,
                                change_result *out);

/* Before a handler's one commit, if it changes nothing else; and after the handler. The second says
 * whether another replica has given the reply. */
void exchange_allow_forwarding(const exchange *self);
bool exchange_show_peer_answer(const exchange *self);

MUST_USE status exchange_page(const exchange *self, page_request *out);
/* Ends a list: `],"next-page-token":...}`. */
void exchange_end_page(exchange *self, const char *next_token);

/* Reads the member `{"namespace": [...], "name": "..."}`. */
MUST_USE status identifier_from_json(arena *memory, const json_t *object, const char *member,
                                     ApiIdentifier **out);

/* Fills the repeated field `field` of a message from the JSON array of that name, if there is one.
 */
#define READ_LIST(memory, object, message, field, read_one)                            \
    do {                                                                               \
        json_t *list_ = NULL;                                                          \
        TRY(json_optional_array(object, #field, &list_));                              \
        for (size_t at_ = 0; at_ < json_array_size(list_); at_++) {                    \
            PROTO_PUSH(memory, message, field, NULL);                                  \
            TRY(read_one(memory, json_array_get(list_, at_), &(message)->field[at_])); \
        }                                                                              \
    } while (0)

/* Gives the reply the code, the headers and the body of a failure. */
void render_failure(const exchange *self, status why);
/* The same for a reply whose code is already set. */
void render_refusal(const http_server_request *request, status why, http_server_reply *reply);
