/* Azure's credentials as FileIO properties. Iceberg Java and PyIceberg name each of them
 * differently, so both names are given. `endpoint` is NULL for Azure's own. */
#pragma once

#include "lib/cloud/azure/blob_request.h"

properties azure_site_config(arena *memory, const char *endpoint, azure_place place);

/* Both include the site. */
properties azure_sas_config(arena *memory, const char *endpoint, azure_place place, const char *sas,
                            int64_t expires_at_ms);
properties azure_key_config(arena *memory, const char *endpoint, azure_place place,
                            const char *key);

/* From what azure_sas_config gave. */
MUST_USE status azure_signer_from_config(arena *memory, properties config, azure_place place,
                                         azure_signer *out);
