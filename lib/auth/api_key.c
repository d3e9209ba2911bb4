#include "lib/auth/api_key.h"

#include <endian.h>
#include <sodium.h>

#define KEY_PREFIX "growler_key_"
#define TOKEN_PREFIX "growler_token_"

enum { ID_BYTES = 8 };

typedef struct {
    uint8_t signature[crypto_sign_BYTES]; /* Of the rest. */
    uint8_t id[ID_BYTES];
    uint64_t expires_at_ms; /* Little-endian. */
} token;
#define SIGNED_BYTES (sizeof(token) - crypto_sign_BYTES)

static bool from_hex(const char *text, void *out, size_t size) {
    return strlen(text) == size * 2 &&
           sodium_hex2bin(out, size, text, size * 2, NULL, NULL, NULL) == 0;
}

/* Signs the token too, if there is one. */
static bool derive(const char *key, api_key_verifier *out, token *to_sign) {
    uint8_t seed[crypto_sign_SEEDBYTES];
    uint8_t secret[crypto_sign_SECRETKEYBYTES];
    bool derived = from_hex(key + strlen(KEY_PREFIX), seed, sizeof seed) &&
                   crypto_sign_seed_keypair(out->bytes, secret, seed) == 0;
    if (derived && to_sign != NULL) {
        memcpy(to_sign->id, out->bytes, ID_BYTES);
        crypto_sign_detached(to_sign->signature, NULL, (const uint8_t *)to_sign + crypto_sign_BYTES,
                             SIGNED_BYTES, secret);
    }
    sodium_memzero(seed, sizeof seed);
    sodium_memzero(secret, sizeof secret);
    return derived;
}

const char *api_key_generate(arena *memory, api_key_verifier *out) {
    uint8_t seed[crypto_sign_SEEDBYTES];
    randombytes_buf(seed, sizeof seed);
    const char *key = arena_printf(memory, KEY_PREFIX "%s", text_hex(memory, SLICE_OF(seed)));
    sodium_memzero(seed, sizeof seed);
    ASSERT(derive(key, out, NULL));
    return key;
}

const char *api_key_id(arena *memory, const api_key_verifier *verifier) {
    return text_hex(memory, (slice){verifier->bytes, ID_BYTES});
}

bool api_key_is_ours(const char *bearer) {
    return text_starts_with(bearer, KEY_PREFIX) || text_starts_with(bearer, TOKEN_PREFIX);
}

status api_key_parse(arena *memory, const char *bearer, api_key_claim *out) {
    *out = (api_key_claim){.is_token = text_starts_with(bearer, TOKEN_PREFIX)};
    if (!out->is_token) {
        REQUIRE(text_starts_with(bearer, KEY_PREFIX) && derive(bearer, &out->derived, NULL),
                UNAUTHENTICATED, "an API key is `" KEY_PREFIX "` and 64 hex digits");
        out->id = api_key_id(memory, &out->derived);
        return OK;
    }
    token *shown = ARENA_NEW(memory, token);
    REQUIRE(from_hex(bearer + strlen(TOKEN_PREFIX), shown, sizeof *shown), UNAUTHENTICATED,
            "the token is malformed");
    out->id = text_hex(memory, SLICE_OF(shown->id));
    out->token = SLICE_OF(*shown);
    return OK;
}

status api_key_verify(const api_key_claim *claim, slice verifier, int64_t now_ms) {
    const token *shown = (const token *)claim->token.data;
    bool is_genuine =
        verifier.size == sizeof(api_key_verifier) &&
        (claim->is_token
             ? crypto_sign_verify_detached(shown->signature, claim->token.data + crypto_sign_BYTES,
                                           SIGNED_BYTES, verifier.data) == 0
             : slice_equal(verifier, SLICE_OF(claim->derived)));
    REQUIRE(is_genuine, UNAUTHENTICATED, "the API key is unknown, or was dropped");
    REQUIRE(!claim->is_token || (int64_t)le64toh(shown->expires_at_ms) > now_ms, UNAUTHENTICATED,
            "the token has expired");
    return OK;
}

const char *api_key_issue_token(arena *memory, const char *key, int64_t expires_at_ms) {
    token made = {.expires_at_ms = htole64((uint64_t)expires_at_ms)};
    ASSERT(derive(key, &(api_key_verifier){0}, &made));
    return arena_printf(memory, TOKEN_PREFIX "%s", text_hex(memory, SLICE_OF(made)));
}
