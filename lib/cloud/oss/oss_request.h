/* Alibaba Cloud's signatures: version 4 for OSS, and version 1 for its token service. No I/O and no
 * clock. */
#pragma once

#include "lib/store/request.h"

/* Why OSS is no state store. */
#define OSS_LACK "cannot replace an object on the condition that it is unchanged"

typedef struct {
    const char *id;
    const char *secret;
    const char *security_token; /* NULL for a long-lived key. */
} oss_key;

/* Either may be NULL. */
typedef struct {
    const char *endpoint;
    const char *region;
} oss_site;

/* For settings and variables. They take `oss-cn-hangzhou` for `cn-hangzhou`, and a bare host. */
MUST_USE status oss_parse_region(arena *memory, const char *typed, const char **out);
MUST_USE status oss_parse_endpoint(arena *memory, const char *typed, const char **out);

/* Fills in the one part from the other, where it can. */
oss_site oss_complete_site(arena *memory, oss_site site);

MUST_USE status oss_check_bucket(const char *bucket);

/* The request can reach only the object at its location or, if it is a listing, the names below
 * that location. Anything that could reach further is INVALID_ARGUMENT. */
MUST_USE status oss_sign(arena *memory, oss_site site, const oss_key *key,
                         const storage_request *request, int64_t time_ms, signed_request *out);

/* The form to post to the token service for `fields`. It is unsigned if `key` is NULL. */
const char *oss_token_form(arena *memory, const oss_key *key, properties fields, int64_t time_ms);

/* As FileIO properties. Iceberg Java has its own names, and PyIceberg reaches OSS as S3. */
properties oss_site_config(arena *memory, oss_site site);
properties oss_key_config(arena *memory, oss_site site, const oss_key *key, int64_t expires_at_ms);
