/* What the stores that speak HTTP have in common: signing, trying again, and what an answer means.
 * No long-lived key is here: the vendor signs each request, or has lent a token for the store. */
#pragma once

#include "lib/cloud/error.h"
#include "lib/store/request.h"
#include "lib/store/store.h"

typedef enum {
    ERROR_OTHER,      /* Its HTTP status says what it means. */
    ERROR_MISSING,    /* There is no such object, though there is such a bucket. */
    ERROR_CONDITION,  /* As 412: the object has moved on, for good. */
    ERROR_OVERLAP,    /* Another write to the object was under way, and this one was dropped. */
    ERROR_THROTTLED,  /* As 429: the request was dropped. */
    ERROR_PASSING,    /* Worth another try. */
    ERROR_DEAD_TOKEN, /* The key or token is unknown, or has expired. */
} error_meaning;

typedef struct {
    const char *code;
    error_meaning meaning;
    const char *advice; /* For the operator. May be NULL. */
} known_error;

typedef struct {
    const char *name;            /* "S3" */
    const char *endpoint_source; /* What to check if it can't be reached. */
    const char *version_header;
    /* In place of the header, unless it is NULL. Gives NULL or "" if the answer has no version. */
    const char *(*read_version)(arena *memory, const http_answer *answer);
    cloud_error (*read_error)(arena *memory, const http_answer *answer);
    const known_error *errors;
    size_t error_count;
    /* With the FileIO properties of the token that `--store-role` gives. NULL if there is none. */
    status (*sign_with_token)(arena *memory, properties config, const storage_request *request,
                              signed_request *out);
} store_dialect;

/* One request and what became of it. */
typedef struct {
    const store_dialect *dialect;
    storage_request request; /* But for its payload's hash and size. */
    slice body;
    size_t answer_bytes_max;  /* 0 if the answer is short. */
    const char *kept_version; /* For a write that keeps a version, and so need not be told it. */

    bool used_token;
    const char *server; /* For messages. */
    http_answer answer;
    cloud_error error; /* For an answer that is neither 2xx nor 304. */
} exchange;

/* For a request that is safe to repeat. Succeeds with the first answer that is no passing fault. */
MUST_USE status exchange_send_patiently(const store_access *access, arena *memory, exchange *next);

error_meaning exchange_meaning(const exchange *done);
/* The status for an answer that the operation has no use for. */
MUST_USE status exchange_failure(const exchange *done);

/* `if-none-match` and `range`, as far as the read needs them. */
properties exchange_read_headers(arena *memory, read_request request);

/* As the functions of store.h, once a backend has said in `next` what to send. */
MUST_USE status exchange_read(const store_access *access, arena *memory, exchange *next,
                              read_request request, read_result *out);
MUST_USE write_result exchange_write(const store_access *access, arena *memory, exchange *next,
                                     write_request request);
MUST_USE status exchange_remove(const store_access *access, arena *memory, exchange *next);

typedef struct {
    text_list keys;         /* Decoded, from the bucket's root, with no slash before them. */
    const char *next_token; /* NULL on the last page. */
} listing_page;

typedef struct {
    /* `token` is NULL for the first page. */
    properties (*query)(arena *memory, size_t count, const char *token);
    status (*read)(arena *memory, slice body, listing_page *out);
} listing_dialect;

/* ListObjectsV2, which other stores speak too. */
extern const listing_dialect s3_listing;

MUST_USE status exchange_list(const store_access *access, const store_dialect *dialect,
                              const listing_dialect *listing, location folder, size_t count_max,
                              arena *memory, text_list *out);
