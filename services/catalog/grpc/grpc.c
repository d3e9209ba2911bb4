#include "services/catalog/grpc/grpc.h"

#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/catalog/grpc/catalog_descriptors.h"
#include "services/catalog/grpc/handlers.h"

HANDLER(OfferCheckpoint) {
    return core_offer_checkpoint(CORE, in->catalog_uuid, in->last_frame_checksum,
                                 slice_of_proto(in->checkpoint));
}

static const rpc_typed_method maintenance[] = {
    RPC_METHOD(OfferCheckpoint, handle_OfferCheckpoint, .flags = RPC_INTERNAL),
};

void catalog_grpc_add(rpc_server *server, core *catalogs) {
    add_registry_methods(server, catalogs);
    add_object_methods(server, catalogs);
    rpc_server_add_typed(server, &api_maintenance_service__descriptor, maintenance,
                         COUNT_OF(maintenance), catalogs);
    rpc_server_describe(server, catalog_descriptors());
}
