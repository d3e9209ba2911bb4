#include "services/catalog/grpc/grpc.h"

#include "services/catalog/grpc/catalog_descriptors.h"
#include "services/catalog/grpc/handlers.h"

void catalog_grpc_add(rpc_server *server, core *catalogs, http_routes rest) {
    add_registry_methods(server, catalogs);
    add_object_methods(server, catalogs);
    add_asset_methods(server, catalogs);
    add_governance_methods(server, catalogs);
    add_maintenance_methods(server, catalogs);
    add_replica_methods(server, catalogs, rest);
    rpc_server_describe(server, catalog_descriptors());
}
