/* Keyed hashes, and the base64 in which clouds write them. */
#pragma once

#include "lib/base/base.h"

typedef enum { DIGEST_SHA1, DIGEST_SHA256 } digest_kind;

/* Wiped when the arena is released, since one result is often the next one's key. */
slice digest_hmac(arena *memory, digest_kind kind, slice key, const char *text);

const char *digest_to_base64(arena *memory, slice bytes);

/* False unless it is padded base64 of at least one byte. The bytes are wiped with the arena. */
MUST_USE bool digest_from_base64(arena *memory, const char *text, slice *out);
