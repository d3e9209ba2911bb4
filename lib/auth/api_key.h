/* API keys, and the short-lived tokens that they are exchanged for.
 *
 * A key is the seed of an Ed25519 pair, and only the public half is stored. The exchange signs an
 * expiry with the key that it was just shown. So any replica can check a token, no replica keeps a
 * secret, and dropping a key ends its tokens. */
#pragma once

#include "lib/base/base.h"

typedef struct {
    uint8_t bytes[32];
} api_key_verifier;

/* `growler_key_<64 hex digits>`. Its id is the start of its verifier, in hex. */
const char *api_key_generate(arena *memory, api_key_verifier *out);
const char *api_key_id(arena *memory, const api_key_verifier *verifier);

/* By its beginning alone: a key, or a token that was made from one. */
bool api_key_is_ours(const char *bearer);

/* What a bearer claims, to be checked against the verifier that is stored under its id. */
typedef struct {
    const char *id;
    bool is_token;
    api_key_verifier derived; /* Of a key. */
    slice token;              /* Decoded. */
} api_key_claim;

/* Both fail with UNAUTHENTICATED. */
MUST_USE status api_key_parse(arena *memory, const char *bearer, api_key_claim *out);
MUST_USE status api_key_verify(const api_key_claim *claim, slice verifier, int64_t now_ms);

/* The key must have parsed. */
const char *api_key_issue_token(arena *memory, const char *key, int64_t expires_at_ms);
