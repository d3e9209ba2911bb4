/* The gRPC front end: CatalogService and MaintenanceService over the core. */
#pragma once

#include "lib/http/server.h"
#include "lib/rpc/server.h"
#include "services/catalog/core/api.h"

/* `rest` serves the REST commits that other replicas forward. */
void catalog_grpc_add(rpc_server *server, core *catalogs, http_routes rest);
