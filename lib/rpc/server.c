#include "lib/rpc/server.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/rpc/server_private.h"
#include "lib/rpc/standard_descriptors.h"
#include "lib/service/listener.h"

enum {
    ACCEPTS_PENDING = 16,
    /* A current gRPC cancels calls, with no reason, once 1,000 wait for the poller. This is well
     * above what the pool queues, so that a burst is served or told OVERLOADED. */
    UNSEEN_CALLS_MAX = 16384,
    PING_INTERVAL_MIN_MS = 5000,
    HANDSHAKE_MS_MAX = 20000,
    KEEPALIVE_MS = 300000,
    SWEEP_MS = 500,
    /* For the replies of handlers that were cancelled at a stop. */
    LAST_REPLIES_MS = 200,
    /* A client that finds its connection closed as it writes drops the replies it has not read. */
    READING_MS = 50,
};

static void *poll_events(void *argument) {
    rpc_server *server = argument;
    for (;;) {
        grpc_event event =
            grpc_completion_queue_next(server->queue, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
        if (event.type == GRPC_QUEUE_SHUTDOWN) {
            return NULL;
        }
        TAG_RECEIVED(event.tag);
        const completion *next = event.tag;
        next->run(next->argument, event.success != 0);
    }
}

static void note_shutdown(void *argument, UNUSED bool succeeded) {
    rpc_server *server = argument;
    LOCK_SCOPE(&server->mutex);
    server->shut_down = true;
    pthread_cond_signal(&server->changed);
}

static rpc_server *server_new(void) {
    core_acquire();
    /* gRPC holds a whole message before it checks its size. Past this, it resets calls. */
    grpc_resource_quota *quota = grpc_resource_quota_create("requests");
    grpc_resource_quota_resize(quota, 2 * TRANSIT_BYTES_MAX);
    grpc_arg arguments[] = {
        {.type = GRPC_ARG_POINTER,
         .key = (char *)GRPC_ARG_RESOURCE_QUOTA,
         .value.pointer = {quota, grpc_resource_quota_arg_vtable()}},
        INTEGER_ARGUMENT(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),
        INTEGER_ARGUMENT(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, HANDSHAKE_MS_MAX),
        INTEGER_ARGUMENT(GRPC_ARG_KEEPALIVE_TIME_MS, KEEPALIVE_MS),
        INTEGER_ARGUMENT(GRPC_ARG_ALLOW_REUSEPORT, 0),
        INTEGER_ARGUMENT(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, RPC_REQUEST_BYTES_MAX),
        INTEGER_ARGUMENT(GRPC_ARG_ENABLE_CHANNELZ, 0),
#ifdef GRPC_ARG_SERVER_MAX_PENDING_REQUESTS
        INTEGER_ARGUMENT(GRPC_ARG_SERVER_MAX_PENDING_REQUESTS, UNSEEN_CALLS_MAX),
        INTEGER_ARGUMENT(GRPC_ARG_SERVER_MAX_PENDING_REQUESTS_HARD_LIMIT, UNSEEN_CALLS_MAX),
#endif
        /* By default gRPC hangs up on a client that sends keep-alive pings. */
        INTEGER_ARGUMENT(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),
        INTEGER_ARGUMENT(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                         PING_INTERVAL_MIN_MS),
    };
    rpc_server *server = memory_new(sizeof *server);
    server->handle = grpc_server_create(&(grpc_channel_args){COUNT_OF(arguments), arguments}, NULL);
    grpc_resource_quota_unref(quota);
    server->connections_max = listener_connections_max();
    budget_init(&server->replies, TRANSIT_BYTES_MAX);
    server->queue = grpc_completion_queue_create_for_next(NULL);
    server->on_shutdown = (completion){note_shutdown, server};
    grpc_server_register_completion_queue(server->handle, server->queue, NULL);
    server->poller = thread_start("grpc-poller", poll_events, server);
    return server;
}

/* gRPC asks before each handshake. Its own file watcher would drop a good certificate for a file
 * that is half written. */
static grpc_ssl_certificate_config_reload_status
fetch_certificate(void *argument, grpc_ssl_server_certificate_config **out) {
    rpc_server *server = argument;
    SCOPED(shared_release) const tls_credentials *tls = tls_current();
    if (atomic_load(&server->tls_version) == tls->version) {
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    atomic_store(&server->tls_version, tls->version);
    grpc_ssl_pem_key_cert_pair own = core_key_pair(tls);
    *out = grpc_ssl_server_certificate_config_create((const char *)tls->authorities.data, &own, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

static grpc_server_credentials *credentials_of(rpc_server *server) {
    if (exposure_of_process()->certificate == NULL) {
        return grpc_insecure_server_credentials_create();
    }
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY, fetch_certificate, server));
}

status rpc_server_bind(int port, rpc_server **out) {
    /* gRPC doesn't say why it can't bind, so a socket of our own tries first. */
    listener trial;
    TRY(listener_open("gRPC", port, &trial));
    close(trial.descriptor);

    rpc_server *server = server_new();
    grpc_server_credentials *credentials = credentials_of(server);
    SCOPED(arena_release) arena scratch = {0};
    const char *address = exposure_bound_at(&scratch, exposure_of_process()->address, port);
    server->port = grpc_server_add_http2_port(server->handle, address, credentials);
    grpc_server_credentials_release(credentials);
    if (server->port == 0) {
        rpc_server_stop(server, 0);
        return FAIL(MISCONFIGURED, "cannot serve gRPC on %s: the port is already in use", address);
    }
    *out = server;
    return OK;
}

int rpc_server_port(const rpc_server *server) {
    return server->port;
}

arena *rpc_server_memory(rpc_server *server) {
    return &server->memory;
}

const route *server_find_route(const rpc_server *server, slice path) {
    for (size_t i = 0; i < server->route_count; i++) {
        const route *each = &server->routes[i];
        if (each->path_size == path.size && memcmp(each->method.path, path.data, path.size) == 0) {
            return each;
        }
    }
    return NULL;
}

status rpc_server_invoke(const rpc_server *server, rpc_request *request, slice *reply) {
    const route *found = server_find_route(server, slice_of_text(request->path));
    REQUIRE(found != NULL && found->method.unary != NULL, UNIMPLEMENTED,
            "this server has no unary method %s", request->path);
    return found->method.unary(found->context, request, reply);
}

static void note_service(rpc_server *server, const char *path) {
    slice name = slice_part(slice_of_text(path), 1, strcspn(path + 1, "/"));
    for (size_t i = 0; i < server->services.count; i++) {
        if (slice_equal(slice_of_text(server->services.items[i]), name)) {
            return;
        }
    }
    ARENA_PUSH(&server->memory, server->services.items, server->services.count,
               arena_text_from(&server->memory, name));
}

void rpc_server_add(rpc_server *server, const rpc_method *methods, size_t count, void *context) {
    for (size_t i = 0; i < count; i++) {
        slice path = slice_of_text(methods[i].path);
        ASSERT(methods[i].path[0] == '/' && server_find_route(server, path) == NULL);
        ASSERT((methods[i].unary == NULL) != (methods[i].stream == NULL));
        route added = {methods[i], path.size, context};
        added.method.path = arena_text_from(&server->memory, path);
        ARENA_PUSH(&server->memory, server->routes, server->route_count, added);
        note_service(server, methods[i].path);
    }
}

void rpc_server_describe(rpc_server *server, slice descriptor_set) {
    ARENA_PUSH(&server->memory, server->descriptor_sets, server->descriptor_set_count,
               descriptor_set);
}

static void sweep(void *argument, UNUSED const call *caller) {
    rpc_server *server = argument;
    exchange_cancel_stalled(server);
    sockets_trim(server->port, server->connections_max);
    if (sockets_listener_is_deaf(&server->watch) && server->options.on_deaf != NULL) {
        server->options.on_deaf();
    }
}

void rpc_server_serve(rpc_server *server, rpc_server_options options) {
    server->options = options;
    health_add(server);
    reflection_add(server);
    rpc_server_describe(server, standard_descriptors());
    grpc_server_start(server->handle);
    for (int i = 0; i < ACCEPTS_PENDING; i++) {
        exchange_accept(server);
    }
    server->watch = sockets_watch_listener(server->port);
    server->sweeper = ticker_new("grpc-sweeper", SWEEP_MS, SWEEP_MS, sweep, server);
}

void rpc_server_drain(rpc_server *server) {
    atomic_store(&server->draining, true);
    exchange_cancel(server, true);
}

/* The mutex is held. */
static void await_replies(rpc_server *server, int64_t until_ms) {
    while (server->admitted > 0 && clock_steady_ms() < until_ms) {
        condition_wait_until(&server->changed, &server->mutex, until_ms);
    }
}

static void await_calls(rpc_server *server, int64_t until_ms) {
    LOCK_SCOPE(&server->mutex);
    await_replies(server, until_ms);
}

/* Returns when the last reply left. A handler that was cut short says whether it may have
 * committed, and its caller must hear that. */
static int64_t await_handlers(rpc_server *server) {
    LOCK_SCOPE(&server->mutex);
    while (server->handlers > 0) {
        pthread_cond_wait(&server->changed, &server->mutex);
    }
    await_replies(server, call_deadline_in(LAST_REPLIES_MS));
    return server->last_reply_ms;
}

static void await_shutdown(rpc_server *server) {
    LOCK_SCOPE(&server->mutex);
    while (!LIST_EMPTY(&server->exchanges) || !server->shut_down) {
        pthread_cond_wait(&server->changed, &server->mutex);
    }
}

void rpc_server_stop(rpc_server *server, int64_t until_ms) {
    if (server->sweeper != NULL) {
        ticker_free(server->sweeper);
    }
    rpc_server_drain(server);
    await_calls(server, until_ms);
    exchange_cancel(server, false);
    int64_t unread_ms = await_handlers(server) + READING_MS - clock_steady_ms();
    clock_sleep_ms(MAX(unread_ms, 0));
    /* Once it is shut down, gRPC answers CANCELLED to a call that arrives, and it sends no GOAWAY
     * before that. Clients don't retry CANCELLED, while a closed connection is UNAVAILABLE. */
    sockets_hang_up(server->port, MAX(until_ms, call_deadline_in(LAST_REPLIES_MS)));
    TAG_SENT(&server->on_shutdown);
    grpc_server_shutdown_and_notify(server->handle, server->queue, &server->on_shutdown);
    /* This frees the connections, for whose clients gRPC would otherwise wait. */
    grpc_server_cancel_all_calls(server->handle);
    await_shutdown(server);
    grpc_completion_queue_shutdown(server->queue);
    pthread_join(server->poller, NULL);
    grpc_server_destroy(server->handle);
    grpc_completion_queue_destroy(server->queue);
    arena_release(&server->watch.memory);
    arena_release(&server->memory);
    free(server);
    core_release();
}
