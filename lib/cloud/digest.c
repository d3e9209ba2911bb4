#include "lib/cloud/digest.h"

#include <openssl/hmac.h>
#include <sodium.h>

#include "lib/base/base64.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL

typedef struct {
    size_t size;
    uint8_t bytes[];
} wiped_block;

static void wipe(void *argument) {
    wiped_block *block = argument;
    sodium_memzero(block->bytes, block->size);
}

static uint8_t *allocate_wiped(arena *memory, size_t size) {
    wiped_block *block = arena_allocate(memory, 1, sizeof *block + size);
    block->size = size;
    arena_defer(memory, wipe, block);
    return block->bytes;
}

slice digest_hmac(arena *memory, digest_kind kind, slice key, const char *text) {
    uint8_t *bytes = allocate_wiped(memory, EVP_MAX_MD_SIZE);
    unsigned size = 0;
    ASSERT(HMAC(kind == DIGEST_SHA1 ? EVP_sha1() : EVP_sha256(), key.data, (int)key.size,
                (const uint8_t *)text, strlen(text), bytes, &size) != NULL);
    return (slice){bytes, size};
}

const char *digest_to_base64(arena *memory, slice bytes) {
    size_t size = sodium_base64_encoded_len(bytes.size, BASE64);
    return sodium_bin2base64(ARENA_ARRAY(memory, char, size), size, bytes.data, bytes.size, BASE64);
}

bool digest_from_base64(arena *memory, const char *text, slice *out) {
    size_t length = strlen(text);
    uint8_t *bytes = allocate_wiped(memory, length);
    *out = (slice){bytes, 0};
    return base64_decode(text, BASE64, NULL, bytes, &out->size) && out->size > 0;
}
