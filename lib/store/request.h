/* An HTTP request to a cloud store, before and after signing. */
#pragma once

#include "lib/base/properties.h"
#include "lib/store/location.h"

typedef struct {
    const char *method;
    location place; /* The object, or the folder of a listing. */
    properties query;
    properties headers;         /* Under lower-case names. */
    const char *payload_sha256; /* Lower-case hex. */
    size_t payload_size;
    bool is_listing;
    bool for_client; /* An engine will send it, and the catalog has checked what it reaches. */
} storage_request;

typedef struct {
    const char *url;
    properties headers; /* All that must be sent. */
} signed_request;
