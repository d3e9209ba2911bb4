/* Apache Gravitino's REST API, over the core. */
#pragma once

#include "lib/http/server.h"
#include "services/catalog/core/api.h"

#define GRAVITINO_ROOT_PATH "/api/"

http_routes gravitino_rest_routes(core *catalogs);
