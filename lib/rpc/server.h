/* A gRPC server that deals in bytes. Handlers are blocking functions, run on workers.
 * typed.h adds protobuf-c messages. The standard health and reflection services are built in. */
#pragma once

#include "lib/base/base.h"
#include "lib/base/call.h"
#include "lib/service/exposure.h"
#include "lib/service/pool.h"
#include "lib/service/readiness.h"

#define RPC_REQUEST_BYTES_MAX (32 * MIB)

typedef struct rpc_server rpc_server;

typedef struct {
    const char *path;
    slice bytes;
    arena *memory; /* Lives until the reply has been sent. */
    /* The client's deadline, or else 30 s for a unary call and none for a stream. It is cancelled
     * when the client goes, and for a stream as soon as the server begins to stop. */
    const call *call;
    peer from;
    bool from_service; /* Whether the caller showed the service token, or a service's id. */
} rpc_request;

/* Sends one message of a stream, and blocks until it has left. Fails once the call is over. */
MUST_USE status rpc_send(rpc_request *request, slice message);
/* For RPC_BIDIRECTIONAL: waits for the next message. False once the client has sent its last. */
MUST_USE bool rpc_receive(rpc_request *request, arena *memory, slice *out);

enum {
    RPC_INTERNAL = 1,      /* Refused unless the caller is `from_service`. */
    RPC_BIDIRECTIONAL = 2, /* A stream whose handler reads every request with rpc_receive. */
};

typedef struct {
    const char *path; /* "/growler.v1.VendorService/Sign" */
    /* Exactly one of these is set. `reply` must live as long as the request's memory. */
    status (*unary)(void *context, rpc_request *request, slice *reply);
    status (*stream)(void *context, rpc_request *request);
    unsigned flags;
} rpc_method;

/* Takes the port, or picks one for 0. Fails with MISCONFIGURED, naming the port and the cause. */
MUST_USE status rpc_server_bind(int port, rpc_server **out);
int rpc_server_port(const rpc_server *server);

/* These three are for the time between binding and serving. The rows are copied. */
void rpc_server_add(rpc_server *server, const rpc_method *methods, size_t count, void *context);
/* Gives reflection a FileDescriptorSet, from c_descriptor_set in tools/build/descriptors.bzl. */
void rpc_server_describe(rpc_server *server, slice descriptor_set);
/* Memory that lasts as long as the server. */
arena *rpc_server_memory(rpc_server *server);

/* Runs the unary handler at the request's path, on this thread, with no check of the caller. */
MUST_USE status rpc_server_invoke(const rpc_server *server, rpc_request *request, slice *reply);

typedef struct {
    pool *workers;             /* Must outlive the server. */
    const char *service_token; /* Borrowed, or NULL. */
    readiness ready;
    /* Called, on another thread, if the server can never accept a connection again. May be NULL. */
    void (*on_deaf)(void);
} rpc_server_options;

void rpc_server_serve(rpc_server *server, rpc_server_options options);
/* From here on, calls get SERVICE_UNAVAILABLE and health is NOT_SERVING. It cancels streams, and
 * does not wait. */
void rpc_server_drain(rpc_server *server);
/* Drains, lets calls finish until clock_steady_ms() reaches `until_ms`, cancels the rest, waits for
 * their handlers and frees the server. */
void rpc_server_stop(rpc_server *server, int64_t until_ms);
