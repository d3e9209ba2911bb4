/* What stores need of a cloud_client: connections, and the vendor's calls. Thread-safe.
 * A vendor that cannot be reached is SERVICE_UNAVAILABLE. */
#pragma once

#include "lib/http/client.h"
#include "lib/store/request.h"
#include "lib/vending/envelope.h"
#include "lib/vending/vending.h"

/* For a catalog's table files, or with NULL for the state store. They are apart, so that a root's
 * write never waits behind a burst of files. */
http_client *cloud_http(cloud_client *cloud, const char *catalog_uuid);

/* `catalog_uuid` is NULL for the state store. */
MUST_USE status cloud_sign(cloud_client *cloud, const call *caller, arena *memory,
                           const char *catalog_uuid, properties catalog,
                           const storage_request *request, signed_request *out);

/* The FileIO properties of a live credential for the state store, if there is one and `place` is
 * within that store. It is renewed from the vendor long before it ends. */
MUST_USE bool cloud_store_config(cloud_client *cloud, const call *caller, arena *memory,
                                 location place, properties *out);
/* For when storage has refused that credential. The vendor signs until there is another. */
void cloud_drop_store_config(cloud_client *cloud);

MUST_USE status cloud_sealing_key(cloud_client *cloud, const call *caller, sealing_public_key *out);
MUST_USE status cloud_reseal(cloud_client *cloud, const call *caller, arena *memory,
                             const char *sealed, const char **out);
