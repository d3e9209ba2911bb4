/* The body of S3's DeleteObjects. */
#pragma once

#include "lib/base/base.h"

/* At least one key. Only the plain form that SDKs write is read, since a server might find other
 * keys in nested elements, prefixes or comments. Anything else is PERMISSION_DENIED. */
MUST_USE status s3_delete_batch_keys(arena *memory, const char *body, text_list *out);
