/* libmicrohttpd's one thread reads and writes every connection. While a worker has a request, its
 * connection is suspended, and nothing else touches the exchange but to cancel it. */
#include "lib/http/server.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/http/connections.h"
#include "lib/http/measures.h"
#include "lib/http/sender.h"
#include "lib/http/uri.h"
#include "lib/json/json.h"
#include "lib/service/listener.h"

enum {
    HANDLER_DEADLINE_MS = 30000,
    SILENCE_MAX_SECONDS = 60,
    UPLOAD_MAX_MS = 60000,
    /* For the replies of handlers that were cancelled at a stop. */
    LAST_REPLIES_MS = 200,
};
/* Apart from the workers, so that an overload can be seen, and a flood of scrapes causes none. */
#define SCRAPER_LIMITS ((pool_limits){.threads_max = 1, .queued_max = 16, .idle_ms = 120000})
#define CONNECTION_BYTES (64 * KIB) /* Bounds a request's line and headers. */
#define DECODED_BYTES_MAX (256 * MIB)
#define PLAIN_TEXT "text/plain; charset=utf-8"

typedef struct exchange {
    http_server_request request; /* First, so that a handler's request leads back here. */
    http_server_reply reply;
    call call;
    arena memory;
    buffer body;
    const char *query;
    http_server *server;
    struct MHD_Connection *connection;
    enum { AWAITING_HEADERS, RECEIVING, ANSWERED } phase;
    share received, decoded, unsent;
    pool_job job;
    bool dispatched;
    int64_t began_us;
    LIST_ENTRY(exchange) link;
} exchange;

struct http_server {
    listener socket;
    struct MHD_Daemon *daemon;
    http_server_options options;
    pool *scraper;
    budget places, bodies, replies; /* Only the daemon's thread uses them. */
    atomic_bool draining;

    pthread_mutex_t mutex; /* Guards what follows. */
    pthread_cond_t changed;
    LIST_HEAD(, exchange) dispatched; /* Until their replies have been sent. */
    size_t suspended;
};

const char *http_server_header(const http_server_request *request, const char *name) {
    if (request->relayed != NULL) {
        return properties_get(request->relayed->headers, name);
    }
    return MHD_lookup_connection_value(((const exchange *)request)->connection, MHD_HEADER_KIND,
                                       name);
}

peer http_server_peer(const http_server_request *request) {
    if (request->relayed != NULL) {
        return request->relayed->from;
    }
    return sender_describe(request->memory, ((const exchange *)request)->connection);
}

static void answer_text(exchange *self, int code, const char *text) {
    self->phase = ANSWERED;
    self->reply.code = code;
    self->reply.content_type = PLAIN_TEXT;
    self->reply.body = slice_of_text(arena_printf(&self->memory, "%s\n", text));
}

static int refusal_code(reason why) {
    switch (why) {
    case REASON_INVALID_ARGUMENT:
        return MHD_HTTP_BAD_REQUEST;
    case REASON_PERMISSION_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case REASON_UNIMPLEMENTED:
        return MHD_HTTP_NOT_FOUND;
    case REASON_LIMIT_EXCEEDED:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    default:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

/* Consumes the status, and answers with it if it is a failure. */
static bool refused(exchange *self, status why) {
    if (!failed(why)) {
        return false;
    }
    arena_defer(&self->memory, free, why.message);
    answer_text(self, refusal_code(why.reason), why.message);
    self->reply.labels.outcome = why.reason;
    if (self->reply.code == MHD_HTTP_SERVICE_UNAVAILABLE) {
        http_server_add_header(&self->request, &self->reply, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    }
    const http_routes *routes = &self->server->options.routes;
    if (routes->render_refusal != NULL) {
        routes->render_refusal(routes->context, &self->request, why, &self->reply);
    }
    return true;
}

static bool asks_for(const exchange *self, const char *path) {
    const http_server_request *request = &self->request;
    if (!text_starts_with(request->path, path)) {
        return false;
    }
    const char *rest = request->path + strlen(path);
    return (text_is_empty(rest) || text_equal(rest, "/")) &&
           (text_equal(request->method, "GET") || text_equal(request->method, "HEAD"));
}

static bool asks_for_own_path(const exchange *self) {
    return asks_for(self, "/healthz") || asks_for(self, "/readyz") || asks_for(self, "/metrics");
}

static bool has_routes(const exchange *self) {
    return self->server->options.routes.handle != NULL;
}

static status check_body_size(const exchange *self, size_t size) {
    REQUIRE(size == 0 || has_routes(self), LIMIT_EXCEEDED, "this port takes no request body");
    REQUIRE(size <= HTTP_SERVER_BODY_BYTES_MAX, LIMIT_EXCEEDED,
            "the request's body is larger than the limit of %zu MiB",
            HTTP_SERVER_BODY_BYTES_MAX / MIB);
    return OK;
}

static status check_headers(exchange *self) {
    TRY(sender_check(&self->memory, self->connection));
    REQUIRE(has_routes(self) || asks_for_own_path(self), UNIMPLEMENTED,
            "this port serves only GET /metrics, /healthz and /readyz");
    const char *encoding = http_server_header(&self->request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    REQUIRE(encoding == NULL || text_equal_ignoring_case(encoding, "identity"), INVALID_ARGUMENT,
            "a compressed body is not accepted: send it without Content-Encoding");
    const char *length = http_server_header(&self->request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length == NULL ? OK : check_body_size(self, strtoull(length, NULL, 10));
}

static status no_room_for_body(void) {
    return FAIL(OVERLOADED, "the server is at its limit of %zu MiB of large requests; try again",
                TRANSIT_BYTES_MAX / MIB);
}

static void evict_upload(void *argument) {
    exchange *self = argument;
    refused(self, no_room_for_body());
    buffer_release(&self->body);
}

static status append_body(exchange *self, slice bytes) {
    size_t size = self->body.size + bytes.size;
    TRY(check_body_size(self, size));
    if (size > SMALL_BYTES_MAX) {
        if (!budget_claim(&self->server->bodies, &self->received, size)) {
            return no_room_for_body();
        }
        budget_set_waiting(&self->server->bodies, &self->received, true);
    }
    buffer_append(&self->body, bytes);
    return OK;
}

static status check_serving(const http_server *server) {
    REQUIRE(!atomic_load(&server->draining), SERVICE_UNAVAILABLE, "the server is stopping");
    return OK;
}

static void answer_readiness(exchange *self) {
    SCOPED(status_release) status ready = check_serving(self->server);
    if (!failed(ready)) {
        ready = readiness_check(self->server->options.ready);
    }
    if (failed(ready)) {
        answer_text(self, MHD_HTTP_SERVICE_UNAVAILABLE, ready.message);
    } else {
        answer_text(self, MHD_HTTP_OK, "ready");
    }
}

/* The exchange may be freed as soon as its connection resumes. */
static void resume(exchange *self) {
    http_server *server = self->server;
    self->phase = ANSWERED;
    MHD_resume_connection(self->connection);
    LOCK_SCOPE(&server->mutex);
    server->suspended--;
    pthread_cond_signal(&server->changed);
}

static status claim_decoding(exchange *self) {
    slice body = self->request.body;
    size_t bytes = body.size <= SMALL_BYTES_MAX ? 0 : json_decoded_bytes(body);
    REQUIRE(bytes <= DECODED_BYTES_MAX, LIMIT_EXCEEDED,
            "the request's body decodes to more than the limit of %zu MiB",
            DECODED_BYTES_MAX / MIB);
    return budget_claim_decoded(&self->decoded, bytes);
}

static void run_handler(void *argument) {
    exchange *self = argument;
    const http_routes *routes = &self->server->options.routes;
    if (!refused(self, status_as(REASON_OVERLOADED, call_check(&self->call))) &&
        !refused(self, claim_decoding(self))) {
        TRACE_SCOPE(sender_trace(&self->memory, self->connection));
        routes->handle(routes->context, &self->request, &self->reply);
    }
    resume(self);
}

static void run_scrape(void *argument) {
    exchange *self = argument;
    answer_scrape(&self->memory, &self->reply);
    resume(self);
}

static status suspend(exchange *self) {
    http_server *server = self->server;
    LOCK_SCOPE(&server->mutex);
    TRY(check_serving(server));
    self->call.deadline_ms = call_deadline_in(HANDLER_DEADLINE_MS);
    self->dispatched = true;
    LIST_INSERT_HEAD(&server->dispatched, self, link);
    server->suspended++;
    MHD_suspend_connection(self->connection);
    return OK;
}

/* False if it has answered instead. */
static bool dispatch(exchange *self) {
    if (asks_for(self, "/healthz")) {
        answer_text(self, MHD_HTTP_OK, "ok");
        return false;
    }
    if (asks_for(self, "/readyz")) {
        answer_readiness(self);
        return false;
    }
    if (refused(self, uri_decode_query(&self->memory, self->query, &self->request.query)) ||
        refused(self, suspend(self))) {
        return false;
    }
    connection_set_waiting(&self->server->places, self->connection, false);
    budget_set_waiting(&self->server->bodies, &self->received, false);
    self->request.body = arena_adopt(&self->memory, &self->body);
    bool is_scrape = asks_for(self, "/metrics");
    pool *workers = is_scrape ? self->server->scraper : self->server->options.workers;
    self->job = (pool_job){.run = is_scrape ? run_scrape : run_handler, .argument = self};
    if (refused(self, pool_submit(workers, &self->job))) {
        resume(self);
    }
    return true;
}

static void put_header(struct MHD_Response *response, const char *name, const char *value) {
    if (!text_is_empty(value) && MHD_add_response_header(response, name, value) != MHD_YES) {
        log_warning("a reply went without its %s header, whose value is not valid", name);
    }
}

/* Until the client has read the reply, all that the exchange holds is on its account. */
static void await_reader(exchange *self) {
    http_server *server = self->server;
    size_t held = self->reply.body.size + self->reply.inset.size + self->received.amount +
                  self->decoded.amount;
    budget_release(&server->bodies, &self->received);
    budget_release_decoded(&self->decoded);
    if (held > SMALL_BYTES_MAX) {
        budget_overdraw(&server->replies, &self->unsent, held + self->memory.allocated);
        budget_set_waiting(&server->replies, &self->unsent, true);
    }
    connection_set_waiting(&server->places, self->connection, true);
}

static struct MHD_Response *response_of(const http_server_reply *reply) {
    slice body = reply->body;
    if (reply->inset.size == 0) {
        return MHD_create_response_from_buffer(body.size, (void *)body.data,
                                               MHD_RESPMEM_PERSISTENT);
    }
    slice rest = slice_from(body, reply->inset_at);
    const struct MHD_IoVec parts[] = {{body.data, reply->inset_at},
                                      {reply->inset.data, reply->inset.size},
                                      {rest.data, rest.size}};
    return MHD_create_response_from_iovec(parts, COUNT_OF(parts), NULL, NULL);
}

static enum MHD_Result send_reply(exchange *self) {
    const http_server_reply *reply = &self->reply;
    if (!asks_for_own_path(self)) {
        measure_request(self->request.method, reply, self->began_us);
    }
    await_reader(self);
    struct MHD_Response *response = response_of(reply);
    ASSERT(response != NULL);
    put_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    for (size_t i = 0; i < reply->header_count; i++) {
        put_header(response, reply->headers[i].key, reply->headers[i].value);
    }
    if (reply->code == MHD_HTTP_UNAUTHORIZED) {
        put_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    }
    budget *places = &self->server->places;
    if (atomic_load(&self->server->draining) || budget_used(places) > places->limit) {
        put_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    }
    enum MHD_Result queued = MHD_queue_response(self->connection, (unsigned)reply->code, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called with the headers, with each piece of the body, at its end, and again after resuming. */
static enum MHD_Result advance(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                               UNUSED const char *decoded_path, const char *method,
                               UNUSED const char *version, const char *upload, size_t *upload_size,
                               void **state) {
    exchange *self = *state;
    if (self->phase == AWAITING_HEADERS) {
        self->phase = RECEIVING;
        self->request.method = method;
        return refused(self, check_headers(self)) ? send_reply(self) : MHD_YES;
    }
    if (*upload_size > 0) {
        /* No reply can be sent in the middle of a body, so the rest of a refused one is dropped. */
        slice piece = {(const uint8_t *)upload, TAKE(*upload_size)};
        if (self->phase == RECEIVING && refused(self, append_body(self, piece))) {
            budget_release(&self->server->bodies, &self->received);
            buffer_release(&self->body);
        }
        return call_is_over(&self->call) ? MHD_NO : MHD_YES;
    }
    return self->phase == RECEIVING && dispatch(self) ? MHD_YES : send_reply(self);
}

/* This is the only callback that sees the target before it is decoded. */
static void *begin_exchange(void *server, const char *target, struct MHD_Connection *connection) {
    exchange *self = memory_new(sizeof *self);
    char *query = arena_text(&self->memory, target == NULL ? "" : target);
    self->request.path = strsep(&query, "?");
    self->query = query == NULL ? "" : query;
    self->request.memory = &self->memory;
    self->request.call = &self->call;
    self->call.deadline_ms = call_deadline_in(UPLOAD_MAX_MS);
    self->began_us = clock_steady_us();
    self->reply.code = MHD_HTTP_OK;
    self->server = server;
    self->connection = connection;
    self->received = (share){.evict = evict_upload, .argument = self};
    self->unsent = (share){.evict = connection_cut, .argument = connection};
    return self;
}

static void end_exchange(void *context, UNUSED struct MHD_Connection *connection, void **state,
                         UNUSED enum MHD_RequestTerminationCode how) {
    http_server *server = context;
    exchange *self = TAKE(*state);
    if (self == NULL) {
        return;
    }
    if (self->dispatched) {
        LOCK_SCOPE(&server->mutex);
        LIST_REMOVE(self, link);
        pthread_cond_signal(&server->changed);
    }
    budget_release(&server->bodies, &self->received);
    budget_release(&server->replies, &self->unsent);
    budget_release_decoded(&self->decoded);
    buffer_release(&self->body);
    arena_release(&self->memory);
    free(self);
}

status http_server_bind(int port, http_server **out) {
    listener socket;
    TRY(listener_open("HTTP", port, &socket));
    *out = memory_new(sizeof **out);
    (*out)->socket = socket;
    (*out)->scraper = pool_new(SCRAPER_LIMITS);
    budget_init(&(*out)->places, listener_connections_max());
    budget_init(&(*out)->bodies, TRANSIT_BYTES_MAX);
    budget_init(&(*out)->replies, TRANSIT_BYTES_MAX);
    return OK;
}

int http_server_port(const http_server *server) {
    return server->socket.port;
}

/* The daemon must have a source of certificates, though each connection gets its own. */
static int no_certificate(void) {
    return -1;
}

status http_server_serve(http_server *server, http_server_options options) {
    server->options = options;
    bool has_tls = exposure_of_process()->certificate != NULL;
    struct MHD_OptionItem for_tls[] = {
        {has_tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, 0, (void *)no_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL}};
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, advance, server,
        MHD_OPTION_ARRAY, for_tls,
        MHD_OPTION_NOTIFY_CONNECTION, connection_track, &server->places,
        MHD_OPTION_LISTEN_SOCKET, server->socket.descriptor,
        MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, server,
        MHD_OPTION_NOTIFY_COMPLETED, end_exchange, server,
        /* Beyond the places, so that a new connection gets in and evicts. */
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(server->places.limit * 5 / 4),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)SILENCE_MAX_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES,
        MHD_OPTION_END);
    /* clang-format on */
    REQUIRE(server->daemon != NULL, INTERNAL, "cannot start serving HTTP on port %d",
            server->socket.port);
    return OK;
}

void http_server_drain(http_server *server) {
    atomic_store(&server->draining, true);
}

/* The mutex is held. */
static void await_replies(http_server *server, int64_t until_ms) {
    while (!LIST_EMPTY(&server->dispatched) && clock_steady_ms() < until_ms) {
        condition_wait_until(&server->changed, &server->mutex, until_ms);
    }
}

static void finish_requests(http_server *server, int64_t until_ms) {
    LOCK_SCOPE(&server->mutex);
    await_replies(server, until_ms);
    for (exchange *each = LIST_FIRST(&server->dispatched); each != NULL;
         each = LIST_NEXT(each, link)) {
        atomic_store(&each->call.cancelled, true);
    }
    /* libmicrohttpd aborts if it is stopped with a connection suspended. */
    while (server->suspended > 0) {
        pthread_cond_wait(&server->changed, &server->mutex);
    }
    await_replies(server, call_deadline_in(LAST_REPLIES_MS));
}

void http_server_stop(http_server *server, int64_t until_ms) {
    http_server_drain(server);
    finish_requests(server, until_ms);
    if (server->daemon != NULL) {
        MHD_stop_daemon(server->daemon); /* It closes the socket. */
    } else {
        close(server->socket.descriptor);
    }
    pool_free(server->scraper);
    free(server);
}
