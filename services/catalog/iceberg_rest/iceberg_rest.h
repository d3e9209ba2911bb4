/* The Iceberg REST front end, under /iceberg. */
#pragma once

#include "lib/http/server.h"
#include "services/catalog/core/api.h"

http_routes iceberg_rest_routes(core *catalogs);
