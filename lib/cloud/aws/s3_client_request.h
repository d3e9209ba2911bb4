/* An S3 request that an engine wants signed (Iceberg's remote signing). The catalog reads it into
 * a storage request and checks what that reaches. The vendor builds the URL afresh from the
 * storage request, so a URL that is misread can never be signed for more than was checked. */
#pragma once

#include "lib/cloud/aws/s3_request.h"

typedef struct {
    const char *method;
    const char *uri;
    properties headers; /* Under lower-case names. */
    const char *body;   /* NULL unless it was sent along. */
} s3_client_request;

typedef struct {
    s3_site site; /* Where the engine was told that S3 is. */
    text_list locations;
    bool may_write;
} s3_client_scope;

/* PERMISSION_DENIED unless all that it reads, lists, writes or deletes is within the scope. */
MUST_USE status s3_client_request_admit(arena *memory, const s3_client_scope *scope,
                                        const s3_client_request *request, storage_request *out);

/* Whether it is an operation that an engine may have, with no other parameter or header.
 * `on_bucket` says whether its URL names the bucket rather than the object. */
MUST_USE status s3_client_check_shape(const storage_request *request, bool *on_bucket);
