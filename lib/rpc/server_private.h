/* Shared by the parts of the server.
 *
 * One thread, the poller, takes every event from gRPC and never blocks. server.c runs it and keeps
 * the routes. exchange.c carries one call from its arrival, through a worker, to its status. */
#pragma once

#include <sys/queue.h>

#include "lib/base/ticker.h"
#include "lib/base/trace.h"
#include "lib/rpc/core.h"
#include "lib/rpc/server.h"
#include "lib/rpc/sockets.h"
#include "lib/service/budget.h"

/* For a method that is still served during a drain, and notices the drain by itself. */
enum { RPC_OUTLASTS_DRAIN = 1 << 8 };

/* The tag of a gRPC operation: what the poller does once it completes. */
typedef struct {
    void (*run)(void *argument, bool succeeded);
    void *argument;
} completion;

typedef struct {
    rpc_method method;
    size_t path_size;
    void *context;
} route;

struct rpc_server {
    /* These don't change while it serves. */
    arena memory;
    grpc_server *handle;
    grpc_completion_queue *queue;
    pthread_t poller;
    int port;
    rpc_server_options options;
    route *routes;
    size_t route_count;
    text_list services;
    slice *descriptor_sets;
    size_t descriptor_set_count;
    completion on_shutdown;
    size_t connections_max;
    ticker *sweeper;

    listener_watch watch; /* The sweeper's own. */
    budget replies;

    atomic_size_t tls_version; /* Of the last credentials that gRPC was given. */
    atomic_bool draining;
    atomic_size_t streams;
    atomic_size_t open_streams; /* Those that need no identity. */

    pthread_mutex_t mutex; /* Guards what follows. */
    pthread_cond_t changed;
    LIST_HEAD(, exchange) exchanges;
    size_t admitted; /* The exchanges that a stop waits for. */
    int handlers;    /* Those of them that the workers have. */
    int64_t last_reply_ms;
    bool cancelled_all; /* Nothing would cancel a later call, so none is admitted. */
    bool shut_down;
};

/* NULL if nothing is served at the path. */
const route *server_find_route(const rpc_server *server, slice path);

/* Asks gRPC for one more call. Each call that arrives asks for its successor. */
void exchange_accept(rpc_server *server);
/* Tells the handlers of streams, or of all calls, to give up. */
void exchange_cancel(rpc_server *server, bool streams_only);
/* Cancels the calls whose clients have been sending or reading one message for too long. */
void exchange_cancel_stalled(rpc_server *server);

/* Grows `claim`, in the budget for decoding, with what it inflates. */
MUST_USE status inflate_request(arena *memory, slice compressed, size_t limit, share *claim,
                                slice *out);

/* A packed google.rpc.Status. */
slice status_details(arena *memory, status failure);

/* `taken` is NULL for an unknown method. `began_us` is from clock_steady_us(). */
void measure_call(const route *taken, reason outcome, int64_t began_us);

void health_add(rpc_server *server);
void reflection_add(rpc_server *server);

/* caller.c */
peer caller_describe(arena *memory, grpc_call *handle, const grpc_metadata_array *metadata);
const trace *caller_trace(arena *memory, const grpc_metadata_array *metadata);
bool caller_is_service(peer from, const grpc_metadata_array *metadata, const char *service_token);
MUST_USE status caller_refuse_internal(peer from, const char *path);
