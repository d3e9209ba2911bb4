/* AWS Signature Version 4, in the Authorization header. No I/O and no clock. */
#pragma once

#include "lib/store/request.h"

typedef struct {
    const char *id;
    const char *secret;
    const char *session_token; /* NULL for a long-lived key. */
} aws_key;

typedef struct {
    const char *service;
    const char *region;
    const char *method;
    const char *endpoint; /* As endpoint_parse gives it. */
    const char *path;     /* Literal, beginning with '/'. It is encoded once and not normalised. */
    properties query;     /* Literal. */
    properties headers;   /* Under lower-case names. All are signed. */
    const char *payload_sha256;
    int64_t time_ms;
} sigv4_request;

signed_request sigv4_sign(arena *memory, const aws_key *key, const sigv4_request *request);

const char *sigv4_payload_hash(arena *memory, slice payload);

/* `a=1&b=2`, encoded and sorted as a signature needs it. It serves as a form body too. */
const char *sigv4_query(arena *memory, properties query);
