/* The gRPC front end: CatalogService and MaintenanceService over the core. */
#pragma once

#include "lib/rpc/server.h"
#include "services/catalog/core/api.h"

void catalog_grpc_add(rpc_server *server, core *catalogs);
