/* gRPC services and calls in protobuf-c messages. A method Foo takes an ApiFooRequest and gives an
 * ApiFooResponse, and a handler of any other type does not compile.
 *
 *     static status get_table(void *context, rpc_request *request, const ApiGetTableRequest *in,
 *                             ApiGetTableResponse *out);
 *     static status watch(void *context, rpc_request *request, const ApiWatchRequest *in);
 *
 *     static const rpc_typed_method methods[] = {
 *         RPC_METHOD(GetTable, get_table),
 *         RPC_METHOD(OfferCheckpoint, offer_checkpoint, .flags = RPC_INTERNAL),
 *         RPC_STREAM(Watch, watch),
 *     };
 *     rpc_server_add_typed(server, &api_catalog_service__descriptor, methods, COUNT_OF(methods),
 * core);
 */
#pragma once

#include "lib/proto/proto.h"
#include "lib/rpc/client.h"
#include "lib/rpc/server.h"

typedef status (*rpc_typed_unary)(void *context, rpc_request *request, const void *in, void *out);
typedef status (*rpc_typed_stream)(void *context, rpc_request *request, const void *in);

typedef struct {
    const char *name;
    rpc_typed_unary unary; /* `out` starts initialised and empty. */
    rpc_typed_stream stream;
    unsigned flags;
} rpc_typed_method;

/* clang-format off */
#define RPC_METHOD(method, handler, ...)                                                           \
    {.name = #method,                                                                              \
     .unary = (rpc_typed_unary)_Generic(handler,                                                   \
         status (*)(void *, rpc_request *, const Api##method##Request *, Api##method##Response *): \
         (handler)),                                                                               \
     __VA_ARGS__}

#define RPC_STREAM(method, handler, ...)                                                           \
    {.name = #method,                                                                              \
     .stream = (rpc_typed_stream)_Generic(handler,                                                 \
         status (*)(void *, rpc_request *, const Api##method##Request *): (handler)),              \
     __VA_ARGS__}
/* clang-format on */

/* As rpc_server_add, but the rows are borrowed. Each must name a method of the service. */
void rpc_server_add_typed(rpc_server *server, const ProtobufCServiceDescriptor *descriptor,
                          const rpc_typed_method *methods, size_t count, void *context);

/* As rpc_send. */
MUST_USE status rpc_send_message(rpc_request *request, const ProtobufCMessage *message);

/* As rpc_call. `out` is the address of a pointer, and the response lives in `memory`:
 *
 *     TRY(RPC_CALL(channel, caller, &api_catalog_service__descriptor, GetTable, &in, memory,
 * &out));
 */
#define RPC_CALL(channel, caller, descriptor, method, in, memory, out)  \
    rpc_call_typed(channel, caller, descriptor, #method,                \
                   &((const Api##method##Request *){in})->base, memory, \
                   (void **)(Api##method##Response **){out})
MUST_USE status rpc_call_typed(rpc_channel *channel, const call *caller,
                               const ProtobufCServiceDescriptor *descriptor, const char *method,
                               const ProtobufCMessage *in, arena *memory, void **out);
