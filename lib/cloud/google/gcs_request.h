/* Requests to the JSON API of Google Cloud Storage. */
#pragma once

#include "lib/store/request.h"

/* Iceberg's FileIO properties. */
#define GCS_TOKEN_KEY "gcs.oauth2.token"
#define GCS_TOKEN_EXPIRY_KEY "gcs.oauth2.token-expires-at"
#define GCS_ENDPOINT_KEY "gcs.service.host"

MUST_USE status gcs_check_bucket(const char *bucket);

/* GET reads or lists, POST uploads and DELETE deletes. Gives the URL and the headers.
 * `endpoint` is NULL for Google's own, and `token` for a server that wants none. */
MUST_USE status gcs_address(arena *memory, const char *endpoint, const char *token,
                            const storage_request *request, signed_request *out);
