/* What the other services ask. */
#include "lib/forwarding/forwarding.h"
#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/catalog/core/governance.h"
#include "services/catalog/grpc/handlers.h"

static core_request from_service(void *catalogs, rpc_request *rpc, const char *operation,
                                 const char *name) {
    core_request request = core_request_new(catalogs, rpc->call, rpc->memory, rpc->from, operation);
    core_act_as_service(request, name);
    return request;
}

static status from_client(void *catalogs, rpc_request *rpc, const ApiForwardedCaller *caller,
                          const char *operation, core_request *out) {
    caller = caller != NULL ? caller : PROTO_NEW(rpc->memory, ApiForwardedCaller);
    *out = core_request_new(catalogs, rpc->call, rpc->memory, forwarded_caller(caller), operation);
    REQUIRE(!caller->must_authenticate || exposure_of_process()->authenticates, MISCONFIGURED,
            "this service runs with --auth, and its catalog does not");
    return core_authenticate(*out);
}

static status offer_checkpoint(void *catalogs, rpc_request *rpc,
                               const ApiOfferCheckpointRequest *in,
                               ApiOfferCheckpointResponse *out) {
    core_request request = from_service(catalogs, rpc, "OfferCheckpoint", "growler-compactor");
    allow_forwarding(request, rpc);
    return finish_call(request,
                       core_offer_checkpoint(request, in->catalog_uuid, in->last_frame_checksum,
                                             slice_of_proto(in->checkpoint)),
                       &out->base);
}

static status describe_scope(core_request request, const ApiResolveScopeRequest *in,
                             ApiResolveScopeResponse *out) {
    REQUIRE(in->wanted != NULL, INVALID_ARGUMENT, "`wanted` is missing");
    vending_scope scope;
    TRY(object_scope(request, in->wanted, &scope));
    out->catalog_uuid = scope.catalog_uuid;
    PROTO_SET_MAP(request.memory, out, catalog_properties, scope.catalog_properties);
    out->principal = scope.principal;
    PROTO_SET_TEXTS(out, locations, scope.locations);
    out->may_write = scope.may_write;
    return OK;
}

static status resolve_scope(void *catalogs, rpc_request *rpc, const ApiResolveScopeRequest *in,
                            ApiResolveScopeResponse *out) {
    core_request request;
    status proven = from_client(catalogs, rpc, in->caller, "GetCredentials", &request);
    return core_finish(request, failed(proven) ? proven : describe_scope(request, in, out));
}

static status check_administrator(void *catalogs, rpc_request *rpc,
                                  const ApiCheckAdministratorRequest *in,
                                  UNUSED ApiCheckAdministratorResponse *out) {
    core_request request;
    status proven = from_client(catalogs, rpc, in->caller, "CompactorService", &request);
    return core_finish(request, failed(proven) ? proven : require_administrator(request));
}

static status apply_retention(void *catalogs, rpc_request *rpc, const ApiApplyRetentionRequest *in,
                              UNUSED ApiApplyRetentionResponse *out) {
    core_request request = from_service(catalogs, rpc, "ApplyRetention", "growler-compactor");
    return core_finish(request, table_apply_retention(request, in->catalog, in->table));
}

static status retire_dropped_table(void *catalogs, rpc_request *rpc,
                                   const ApiRetireDroppedTableRequest *in,
                                   UNUSED ApiRetireDroppedTableResponse *out) {
    core_request request = from_service(catalogs, rpc, "RetireDroppedTable", "growler-compactor");
    return core_finish(request, dropped_table_retire(request, in->catalog, in->id));
}

static status create_administrator(void *catalogs, rpc_request *rpc,
                                   const ApiCreateAdministratorRequest *in,
                                   ApiCreateAdministratorResponse *out) {
    core_request request =
        from_service(catalogs, rpc, "CreateAdministrator", "growler-create-admin");
    /* A service's id is not enough: the vendor and the compactor have no need of this. */
    status result = rpc->from.workload != NULL && exposure_is_service(rpc->from.workload)
                        ? FAIL(PERMISSION_DENIED, "only `growler create-admin` may make this call")
                        : administrator_create(request, in, out);
    return core_finish(request, result);
}

static const rpc_typed_method methods[] = {
    RPC_METHOD(ResolveScope, resolve_scope, .flags = RPC_INTERNAL),
    RPC_METHOD(OfferCheckpoint, offer_checkpoint, .flags = RPC_INTERNAL),
    RPC_METHOD(CheckAdministrator, check_administrator, .flags = RPC_INTERNAL),
    RPC_METHOD(ApplyRetention, apply_retention, .flags = RPC_INTERNAL),
    RPC_METHOD(RetireDroppedTable, retire_dropped_table, .flags = RPC_INTERNAL),
    RPC_METHOD(CreateAdministrator, create_administrator, .flags = RPC_INTERNAL),
};

void add_maintenance_methods(rpc_server *server, core *catalogs) {
    rpc_server_add_typed(server, &api_maintenance_service__descriptor, methods, COUNT_OF(methods),
                         catalogs);
}
