/* Percent-encoding (RFC 3986, section 2). */
#pragma once

#include "lib/base/base.h"
#include "lib/base/properties.h"

typedef enum { URI_ENCODE_SLASH, URI_KEEP_SLASH } uri_slash;
typedef enum { URI_KEEP_PLUS, URI_PLUS_IS_SPACE } uri_plus;

/* Escapes, in upper case, every byte but the unreserved `A-Z a-z 0-9 - . _ ~`. */
const char *uri_encode(arena *memory, const char *text, uri_slash slash);

/* Fails with INVALID_ARGUMENT for a bad escape, a NUL, or a result that is not UTF-8. */
MUST_USE status uri_decode(arena *memory, const char *encoded, uri_plus plus, const char **out);

/* Decodes `a=1&b=2`, with `+` as a space. A name without `=` has the value "". */
MUST_USE status uri_decode_query(arena *memory, const char *query, properties *out);
