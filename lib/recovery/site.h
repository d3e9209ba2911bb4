/* Requests to a site. A whole command may take any time, so each request has its own deadline. */
#pragma once

#include "lib/recovery/recovery.h"

enum { SITE_REQUEST_MS_MAX = 120000 };

#define SITE_ACCESS(where) \
    (&(store_access){.cloud = (where).cloud, .call = &CALL_WITHIN_MS(SITE_REQUEST_MS_MAX)})

/* Reads a whole object. Tries again a few times after a failure that may pass. */
MUST_USE status site_read(site where, const char *url, arena *memory, read_result *out);

/* Creates an object, and reads it back. */
MUST_USE status site_create(site where, const char *url, slice bytes);
