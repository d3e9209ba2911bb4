/* Where a cloud, or a server that speaks its protocols, is reached. */
#pragma once

#include "lib/base/base.h"

/* `http[s]://host[:port][/path]`, with the scheme in lower case and no slash at the end. */
MUST_USE status endpoint_parse(arena *memory, const char *typed, const char **out);
/* The same, with a bare host taken as https. */
MUST_USE status endpoint_parse_host_or_url(arena *memory, const char *typed, const char **out);

/* A region's name becomes part of a host name, so it is held to what one label allows. */
MUST_USE status endpoint_parse_region(arena *memory, const char *typed, const char **out);

/* A URL's scheme, host and port, for messages: the rest may hold a token. */
const char *endpoint_server(arena *memory, const char *url);

/* AWS's own endpoint for a service, such as "s3" or "sts". */
const char *endpoint_of_aws(arena *memory, const char *service, const char *region);
bool endpoint_is_aws(arena *memory, const char *endpoint);
