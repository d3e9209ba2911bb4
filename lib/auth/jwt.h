/* Signed JSON Web Tokens (RFC 7515 and 7519), and the keys that check them (RFC 7517). */
#pragma once

#include "lib/json/json.h"

typedef struct {
    const struct jwt_algorithm *algorithm;
    const char *key_id; /* NULL if it names none. */
    json_t *claims;     /* Not to be believed before jwt_is_signed_by. */
    slice signed_part;
    slice signature;
} jwt;

/* UNAUTHENTICATED if it is malformed, or if its algorithm is not one of a fixed list. */
MUST_USE status jwt_parse(arena *memory, const char *text, jwt *out);

/* The keys of a set that are for signatures and strong enough. A shared block. */
typedef struct jwt_keys jwt_keys;
MUST_USE status jwt_keys_parse(slice json, const jwt_keys **out);

bool jwt_is_signed_by(const jwt *token, const jwt_keys *keys);
