/* The read-only console: a page that is open to all and holds no data, and the JSON that it asks
 * for, which is authorised as any other call is. */
#pragma once

#include "lib/http/server.h"
#include "services/catalog/core/api.h"

bool console_serves(const char *path);
http_routes console_routes(core *catalogs);
