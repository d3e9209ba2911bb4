/* Deletes what crashes leave in a store: objects under scratch/, and files that writes to a root
 * or a segment were staged in. No catalog names any of them, so this is safe at any moment. */
#pragma once

#include "lib/store/store.h"

/* For one thread. */
typedef struct debris debris;

MUST_USE debris *debris_new(cloud_client *cloud, const char *store_url);
void debris_free(debris *self);

/* Deletes only what the previous call found too, which spares work that is under way. */
MUST_USE status debris_clear(debris *self, const call *caller);
