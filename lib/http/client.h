/* Outgoing HTTP and HTTPS on kept-alive connections. Thread-safe and blocking.
 * Redirects are answers like any other: none is followed. */
#pragma once

#include "lib/base/call.h"
#include "lib/base/properties.h"

/* Starts nothing until the first request. Free it only when no request is under way. */
typedef struct http_client http_client;
MUST_USE http_client *http_client_new(void);
void http_client_free(http_client *client);
DEFINE_SCOPED(http_client, http_client_free)

typedef struct {
    const char *method;
    const char *url; /* Sent as it is, so already percent-encoded. */
    properties headers;
    slice body;              /* For PUT and POST. */
    size_t answer_bytes_max; /* A longer body is LIMIT_EXCEEDED. 0 for no limit. */
    int64_t timeout_ms;      /* If not 0, a slower server is SERVICE_UNAVAILABLE. */
    bool bypasses_proxy;     /* Whatever `http_proxy` and its like say. */
} http_fetch;

typedef struct {
    /* How often sending began; set after a failure too. At 0 the server has seen no byte. Above 1,
     * a kept connection died and the request went again: the answer is to the last copy only. */
    int sends;
    int code;
    properties headers; /* Under lower-case names. */
    slice body;
} http_answer;

/* Succeeds if an answer came, whatever its code. A network fault is SERVICE_UNAVAILABLE. */
MUST_USE status http_client_fetch(http_client *client, const call *caller, arena *memory,
                                  const http_fetch *request, http_answer *out);
