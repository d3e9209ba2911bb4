/* What other replicas ask, and the way of a gRPC commit to them. */
#include "services/catalog/grpc/handlers.h"

#define CATALOG "/growler.v1.CatalogService/"

/* Each of these makes one write to a catalog's root, and changes nothing else. */
static bool may_be_forwarded(const char *path) {
    static const char *paths[] = {
        CATALOG "Commit",
        CATALOG "CreateNamespace",
        CATALOG "UpdateNamespace",
        CATALOG "DropNamespace",
        CATALOG "CreateTable",
        CATALOG "RegisterTable",
        CATALOG "RenameTable",
        CATALOG "DropTable",
        CATALOG "CreateView",
        CATALOG "CreateFileset",
        CATALOG "CreateModel",
        CATALOG "CreateModelVersion",
        "/growler.v1.MaintenanceService/OfferCheckpoint",
    };
    return text_list_has((text_list){paths, COUNT_OF(paths)}, path);
}

void allow_forwarding(core_request request, const rpc_request *rpc) {
    ApiForwardRequest *original =
        may_be_forwarded(rpc->path) ? core_allow_forwarding(request) : NULL;
    if (original != NULL) {
        original->path = rpc->path;
        original->body = proto_bytes(rpc->bytes);
    }
}

status finish_call(core_request request, status outcome, ProtobufCMessage *out) {
    outcome = core_finish(request, outcome);
    const ApiForwardResponse *answer = core_peer_answer(request);
    if (answer == NULL) {
        return outcome;
    }
    status_release(outcome);
    if (!text_is_empty(answer->reason)) {
        return (status){reason_from_name(answer->reason), status_message("%s", answer->message)};
    }
    void *decoded = NULL;
    TRY(status_as(REASON_COMMIT_STATE_UNKNOWN,
                  status_wrap(proto_unpack(request.memory, out->descriptor, PROTO_FROM_PEER,
                                           slice_of_proto(answer->body), &decoded),
                              "the change was applied, but its result cannot be shown")));
    memcpy(out, decoded, out->descriptor->sizeof_message);
    return OK;
}

typedef struct {
    rpc_server *server;
    core *catalogs;
    http_routes rest;
} doors;

typedef struct {
    const doors *at;
    const rpc_request *rpc;
    const ApiForwardRequest *in;
    ApiForwardResponse *out;
} delivery;

static void serve_grpc(void *context, peer caller) {
    const delivery *self = context;
    rpc_request inner = {.path = self->in->path,
                         .bytes = slice_of_proto(self->in->body),
                         .memory = self->rpc->memory,
                         .call = self->rpc->call,
                         .from = caller};
    slice reply = {0};
    SCOPED(status_release) status result = rpc_server_invoke(self->at->server, &inner, &reply);
    self->out->body = proto_bytes(reply);
    if (failed(result)) {
        self->out->reason = reason_name(result.reason);
        self->out->message = arena_text(inner.memory, result.message);
    }
}

static void serve_rest(void *context, peer caller) {
    const delivery *self = context;
    const ApiForwardRequest *in = self->in;
    arena *memory = self->rpc->memory;
    SCOPED(buffer_release) buffer body = {0};
    buffer_append(&body, slice_of_proto(in->body));
    buffer_append(&body, SLICE_OF((char){0}));
    http_server_request request = {.method = in->http_method,
                                   .path = in->path,
                                   .query = PROTO_MAP(memory, in, query),
                                   .body = slice_part(arena_adopt(memory, &body), 0, in->body.len),
                                   .memory = memory,
                                   .call = self->rpc->call,
                                   .relayed =
                                       &(http_relayed){caller, PROTO_MAP(memory, in, headers)}};
    http_server_reply reply = {.code = 200};
    self->at->rest.handle(self->at->rest.context, &request, &reply);
    self->out->http_code = reply.code;
    self->out->content_type = reply.content_type;
    SCOPED(buffer_release) buffer whole = {0};
    buffer_append(&whole, slice_part(reply.body, 0, reply.inset_at));
    buffer_append(&whole, reply.inset);
    buffer_append(&whole, slice_from(reply.body, reply.inset_at));
    self->out->body = proto_bytes(arena_adopt(memory, &whole));
    PROTO_SET_MAP(memory, self->out, headers,
                  properties_from(memory, reply.headers, reply.header_count));
}

static status forward(void *context, rpc_request *rpc, const ApiForwardRequest *in,
                      ApiForwardResponse *out) {
    const doors *at = context;
    bool is_rest = !text_is_empty(in->http_method);
    REQUIRE(is_rest || may_be_forwarded(in->path), INVALID_ARGUMENT, "`%s` cannot be forwarded",
            in->path);
    return core_serve_forwarded(at->catalogs, rpc->call, rpc->memory, in,
                                is_rest ? serve_rest : serve_grpc, &(delivery){at, rpc, in, out},
                                out);
}

static status identify_replica(void *context, UNUSED rpc_request *rpc,
                               UNUSED const ApiIdentifyReplicaRequest *in,
                               ApiIdentifyReplicaResponse *out) {
    out->replica_id = core_replica_id(((const doors *)context)->catalogs);
    return OK;
}

static const rpc_typed_method methods[] = {
    RPC_METHOD(IdentifyReplica, identify_replica, .flags = RPC_INTERNAL),
    RPC_METHOD(Forward, forward, .flags = RPC_INTERNAL),
};

void add_replica_methods(rpc_server *server, core *catalogs, http_routes rest) {
    doors *at = ARENA_NEW(rpc_server_memory(server), doors);
    *at = (doors){server, catalogs, rest};
    rpc_server_add_typed(server, &api_maintenance_service__descriptor, methods, COUNT_OF(methods),
                         at);
}
