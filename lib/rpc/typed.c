#include "lib/rpc/typed.h"

typedef struct {
    const rpc_typed_method *row;
    const ProtobufCMethodDescriptor *descriptor;
    void *context;
} binding;

static const ProtobufCMethodDescriptor *find_method(const ProtobufCServiceDescriptor *service,
                                                    const char *name) {
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(service, name);
    ASSERT(method != NULL);
    return method;
}

static const char *path_of(arena *memory, const ProtobufCServiceDescriptor *service,
                           const char *method) {
    return arena_printf(memory, "/%s/%s", service->name, method);
}

static status handle_unary(void *context, rpc_request *request, slice *reply) {
    const binding *bound = context;
    void *in = NULL;
    TRY(proto_unpack(request->memory, bound->descriptor->input, PROTO_FROM_PEER, request->bytes,
                     &in));
    ProtobufCMessage *out = proto_new(request->memory, bound->descriptor->output);
    TRY(bound->row->unary(bound->context, request, in, out));
    *reply = proto_pack(request->memory, out);
    return OK;
}

static status handle_stream(void *context, rpc_request *request) {
    const binding *bound = context;
    void *in = NULL;
    TRY(proto_unpack(request->memory, bound->descriptor->input, PROTO_FROM_PEER, request->bytes,
                     &in));
    return bound->row->stream(bound->context, request, in);
}

void rpc_server_add_typed(rpc_server *server, const ProtobufCServiceDescriptor *descriptor,
                          const rpc_typed_method *methods, size_t count, void *context) {
    arena *memory = rpc_server_memory(server);
    for (size_t i = 0; i < count; i++) {
        const rpc_typed_method *row = &methods[i];
        binding *bound = ARENA_NEW(memory, binding);
        *bound = (binding){row, find_method(descriptor, row->name), context};
        rpc_method method = {
            .path = path_of(memory, descriptor, row->name),
            .unary = row->unary == NULL ? NULL : handle_unary,
            .stream = row->stream == NULL ? NULL : handle_stream,
            .flags = row->flags,
        };
        rpc_server_add(server, &method, 1, bound);
    }
}

status rpc_send_message(rpc_request *request, const ProtobufCMessage *message) {
    SCOPED(arena_release) arena scratch = {0};
    return rpc_send(request, proto_pack(&scratch, message));
}

status rpc_call_typed(rpc_channel *channel, const call *caller,
                      const ProtobufCServiceDescriptor *descriptor, const char *method,
                      const ProtobufCMessage *in, arena *memory, void **out) {
    const ProtobufCMethodDescriptor *types = find_method(descriptor, method);
    ASSERT(in->descriptor == types->input);
    SCOPED(arena_release) arena scratch = {0};
    slice reply = {0};
    TRY(rpc_call(channel, caller, path_of(&scratch, descriptor, method), proto_pack(&scratch, in),
                 &scratch, &reply));
    status unpacked = proto_unpack(memory, types->output, PROTO_FROM_PEER, reply, out);
    return status_as(REASON_INTERNAL, status_wrap(unpacked, "the reply to %s", method));
}
