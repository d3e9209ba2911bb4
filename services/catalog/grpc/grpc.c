#include "services/catalog/grpc/grpc.h"

#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/catalog/grpc/catalog_descriptors.h"
#include "services/catalog/grpc/handlers.h"

HANDLER(OfferCheckpoint) {
    return core_offer_checkpoint(CORE, in->catalog_uuid, in->last_frame_checksum,
                                 slice_of_proto(in->checkpoint));
}

HANDLER(ResolveScope) {
    REQUIRE(in->wanted != NULL, INVALID_ARGUMENT, "`wanted` is missing");
    vending_scope scope;
    TRY(object_scope(CORE, in->wanted, &scope));
    out->catalog_uuid = scope.catalog_uuid;
    PROTO_SET_MAP(rpc->memory, out, catalog_properties, scope.catalog_properties);
    out->principal = scope.principal;
    PROTO_SET_TEXTS(out, locations, scope.locations);
    out->may_write = scope.may_write;
    return OK;
}

static const rpc_typed_method maintenance[] = {
    RPC_METHOD(ResolveScope, handle_ResolveScope, .flags = RPC_INTERNAL),
    RPC_METHOD(OfferCheckpoint, handle_OfferCheckpoint, .flags = RPC_INTERNAL),
};

void catalog_grpc_add(rpc_server *server, core *catalogs) {
    add_registry_methods(server, catalogs);
    add_object_methods(server, catalogs);
    add_asset_methods(server, catalogs);
    rpc_server_add_typed(server, &api_maintenance_service__descriptor, maintenance,
                         COUNT_OF(maintenance), catalogs);
    rpc_server_describe(server, catalog_descriptors());
}
