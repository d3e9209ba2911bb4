/* Who is at the other end of a libmicrohttpd connection. */
#pragma once

#include <microhttpd.h>

#include "lib/base/trace.h"
#include "lib/service/exposure.h"

/* Gives a new TLS connection the certificate of the moment. Returns a shared block to release when
 * the connection closes, or NULL in plain text. */
MUST_USE const void *sender_offer_certificate(struct MHD_Connection *connection);

/* Refuses what a web page might have sent. */
MUST_USE status sender_check(arena *memory, struct MHD_Connection *connection);

peer sender_describe(arena *memory, struct MHD_Connection *connection);

/* NULL unless its request has a valid one. */
const trace *sender_trace(arena *memory, struct MHD_Connection *connection);
