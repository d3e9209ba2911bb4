/* Blocking gRPC calls that deal in bytes. typed.h adds protobuf-c messages. Thread-safe.
 * Each carries its thread's trace (trace.h). */
#pragma once

#include "lib/base/base.h"
#include "lib/base/call.h"

typedef struct rpc_channel rpc_channel;

/* `address` is "host:port". It connects on first use, and again within 200 ms of a peer's restart.
 * `service_token`, which may be NULL, goes with every call. Both are copied. It uses TLS if
 * the process's exposure has authorities. */
MUST_USE rpc_channel *rpc_channel_new(const char *address, const char *service_token);
/* For another replica, at one of the addresses that `name`, a "host:port", has. A certificate must
 * be for that host. A call that breaks off fails with COMMIT_STATE_UNKNOWN. */
MUST_USE rpc_channel *rpc_channel_new_to_peer(const char *address, const char *name,
                                              const char *service_token);
/* For a user's channel, before its first call: sends this `authorization` header with each. */
void rpc_channel_authorize(rpc_channel *channel, const char *authorization);
/* Likewise: the message of a call that broke off will say that it may have been applied. */
void rpc_channel_warn_of_doubt(rpc_channel *channel);
#define RPC_DOUBT "the call broke off, and any change that it asked for may have been applied: "
/* Likewise, if every unary call is safe to repeat: one that finds its server stopping or gone is
 * sent again, which reaches another behind the same address. Once none has answered for four
 * seconds, calls fail at once. */
void rpc_channel_outlast_restarts(rpc_channel *channel);
/* No call may be in flight. */
void rpc_channel_free(rpc_channel *channel);
DEFINE_SCOPED(rpc_channel, rpc_channel_free)

/* `path` is "/growler.v1.VendorService/Sign". A failure has the reason and message that the peer
 * gave. A peer that can't be reached, that goes away or that cuts the call off, is
 * SERVICE_UNAVAILABLE. After that, CANCELLED or DEADLINE_EXCEEDED, the peer may still have acted on
 * the request. */
MUST_USE status rpc_call(rpc_channel *channel, const call *caller, const char *path, slice request,
                         arena *memory, slice *reply);

/* Passes each reply of a stream to `receive`, whose failure ends the call and is returned. */
MUST_USE status rpc_call_stream(rpc_channel *channel, const call *caller, const char *path,
                                slice request, status (*receive)(void *context, slice reply),
                                void *context);
