/* Turns a storage request into a signed S3 request. The vendor does this with its keys, and the
 * other services with the token that it gave them. */
#pragma once

#include "lib/cloud/aws/sigv4.h"

typedef struct {
    const char *endpoint; /* NULL for AWS's own. */
    const char *region;
    bool path_style; /* The bucket goes in the path, not in the host name. */
} s3_site;

MUST_USE status s3_check_bucket(const char *bucket);

/* Whether it is a directory bucket of S3 Express, by its name: `<base>--<zone>--x-s3`. */
bool s3_is_express(const char *bucket);

/* The request can reach only the object at its location or, if it is a listing, the
 * names below that location. Anything that could reach further is INVALID_ARGUMENT. For one that
 * is `for_client`, see s3_client_request.h. On S3 Express, the key must be a session's. */
MUST_USE status s3_sign(arena *memory, const s3_site *site, const aws_key *key,
                        const storage_request *request, int64_t time_ms, signed_request *out);

/* S3 Express's CreateSession. */
signed_request s3_sign_session_request(arena *memory, const s3_site *site, const aws_key *key,
                                       const char *bucket, int64_t time_ms);

/* Both ways between these types and Iceberg's FileIO properties, such as `s3.endpoint`.
 * A site's NULL endpoint or region is left out, and so is an expiry of 0. */
properties s3_site_config(arena *memory, const s3_site *site);
properties s3_key_config(arena *memory, const aws_key *key, int64_t expires_at_ms);
MUST_USE status s3_site_from_config(arena *memory, properties config, s3_site *out);
aws_key s3_key_from_config(properties config);
