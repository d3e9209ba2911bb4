/* An HTTP server, as the process's exposure says. The handler is a blocking function, run on a
 * worker.
 *
 * It answers /healthz, /readyz and /metrics itself, to anyone. So that no web page can drive it, it
 * refuses a request whose Origin is not this server or, without authentication, whose Host is not
 * this machine. */
#pragma once

#include "lib/base/base.h"
#include "lib/base/call.h"
#include "lib/base/properties.h"
#include "lib/service/exposure.h"
#include "lib/service/pool.h"
#include "lib/service/readiness.h"

#define HTTP_SERVER_BODY_BYTES_MAX (32 * MIB)

typedef struct http_server http_server;

/* What stands in for the connection of a request that another process received. */
typedef struct {
    peer from;
    properties headers; /* Spelt as the handlers spell them. */
} http_relayed;

typedef struct {
    const char *method; /* For HEAD, the server leaves the reply's body out. */
    const char *path;   /* As it was sent, without the query: split it, then use uri_decode. */
    properties query;   /* Decoded. A name without `=` has the value "". */
    slice body;         /* A NUL follows it. */
    arena *memory;      /* Lives until the reply has been sent. */
    const call *call;   /* 30 s. It is cancelled if the server stops. */
    const http_relayed *relayed; /* NULL for the server's own. */
} http_server_request;

/* NULL if the header is absent. The name is matched in any case. */
const char *http_server_header(const http_server_request *request, const char *name);

peer http_server_peer(const http_server_request *request);
/* The method and the path, as valid text. */
const char *http_server_operation(const http_server_request *request);

/* Refuses the content types that a web page may send to any server without asking it first. */
MUST_USE status http_server_check_json(const http_server_request *request);

/* False if the query doesn't have it. */
MUST_USE status http_server_query_flag(const http_server_request *request, const char *name,
                                       bool *out);

/* What a request is counted under. The texts are the program's own, or NULL. */
typedef struct {
    const char *api;
    const char *route; /* The pattern, and never the path. */
    reason outcome;
} http_labels;

/* Everything in it must live as long as the request's memory. The body is sent without a copy. */
typedef struct {
    int code; /* Starts as 200. */
    const char *content_type;
    slice body;
    slice inset; /* If not empty, it is sent after the first `inset_at` bytes of the body. */
    size_t inset_at;
    property *headers; /* Added by http_server_add_header. */
    size_t header_count;
    http_labels labels;
} http_server_reply;

void http_server_add_header(const http_server_request *request, http_server_reply *reply,
                            const char *name, const char *value);

typedef struct {
    /* If NULL, the server takes no body and answers 404 to all but its own paths. */
    void (*handle)(void *context, const http_server_request *request, http_server_reply *reply);
    /* Gives a body to a refusal of the server's own (400, 403, 413, 503), whose code is already in
     * the reply. It must not block, and `why` is borrowed. If NULL, the body is the plain message.
     */
    void (*render_refusal)(void *context, const http_server_request *request, status why,
                           http_server_reply *reply);
    void *context;
} http_routes;

/* Takes the port, or picks one for 0. Fails with MISCONFIGURED, naming the port and the cause. */
MUST_USE status http_server_bind(int port, http_server **out);
int http_server_port(const http_server *server);

typedef struct {
    pool *workers; /* Must outlive the server. */
    http_routes routes;
    readiness ready;
} http_server_options;

MUST_USE status http_server_serve(http_server *server, http_server_options options);
/* From here on, requests get 503 and /readyz fails. It does not wait. */
void http_server_drain(http_server *server);
/* Drains, lets requests finish until clock_steady_ms() reaches `until_ms`, cancels the rest, waits
 * for their handlers and frees the server. */
void http_server_stop(http_server *server, int64_t until_ms);
