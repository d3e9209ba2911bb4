/* Azure Storage's two signatures: Shared Key, for one request, and the shared access signature
 * (SAS), for a resource and a time. No I/O and no clock. */
#pragma once

#include "lib/cloud/azure/place.h"
#include "lib/store/request.h"

/* An account's key, or a user delegation key. */
typedef struct {
    slice secret;
    /* For a delegation key: skoid, sktid, skt, ske, sks and skv, as a SAS names them. */
    properties delegation;
} azure_key;

typedef struct {
    const char *method;
    const char *endpoint; /* As endpoint_parse gives it. */
    const char *path;     /* Literal, beginning with '/'. */
    properties query;     /* Literal, under lower-case names. */
    properties headers;   /* Under lower-case names. */
    size_t payload_size;
} azure_request;

/* With the headers that every request has, and no signature. `sas` may be NULL. */
signed_request azure_address(arena *memory, const azure_request *request, const char *sas,
                             int64_t time_ms);

signed_request azure_sign_shared_key(arena *memory, const char *account, slice secret,
                                     const azure_request *request, int64_t time_ms);

typedef struct {
    azure_place place;
    /* Only an account with a hierarchical namespace has directories. */
    enum { SAS_BLOB = 'b', SAS_DIRECTORY = 'd', SAS_CONTAINER = 'c' } resource;
    const char *permissions; /* In the order "racwdlm". */
    int64_t start_ms;
    int64_t expiry_ms;
    bool allows_http;
} azure_grant;

/* A query string, with no `?`. */
const char *azure_sas(arena *memory, const azure_key *key, const azure_grant *grant);

const char *azure_time(arena *memory, int64_t time_ms);
