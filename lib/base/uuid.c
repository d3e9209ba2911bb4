#include "lib/base/uuid.h"

#include <sodium.h>

static const size_t group_sizes[] = {4, 2, 2, 2, 6};

static uuid as_version_4(uuid id) {
    id.bytes[6] = (id.bytes[6] & 0x0F) | 0x40;
    id.bytes[8] = (id.bytes[8] & 0x3F) | 0x80;
    return id;
}

uuid uuid_random(void) {
    uuid id;
    randombytes_buf(id.bytes, sizeof id.bytes);
    return as_version_4(id);
}

uuid uuid_derive(uuid seed, slice label) {
    uuid id;
    crypto_generichash(id.bytes, sizeof id.bytes, label.data, label.size, seed.bytes,
                       sizeof seed.bytes);
    return as_version_4(id);
}

uuid_text uuid_format(uuid id) {
    uuid_text out = {0};
    char *at = out.text;
    const uint8_t *bytes = id.bytes;
    for (size_t i = 0; i < COUNT_OF(group_sizes); i++) {
        if (i > 0) {
            *at++ = '-';
        }
        for (const uint8_t *end = bytes + group_sizes[i]; bytes < end; bytes++) {
            *at++ = "0123456789abcdef"[*bytes >> 4];
            *at++ = "0123456789abcdef"[*bytes & 0xF];
        }
    }
    return out;
}

bool uuid_parse(const char *text, uuid *out) {
    uuid id = {0};
    if (sodium_hex2bin(id.bytes, sizeof id.bytes, text, strlen(text), "-", NULL, NULL) != 0 ||
        !text_equal_ignoring_case(uuid_format(id).text, text)) {
        return false;
    }
    *out = id;
    return true;
}

bool uuid_from_bytes(slice bytes, uuid *out) {
    if (bytes.size != sizeof out->bytes) {
        return false;
    }
    memcpy(out->bytes, bytes.data, bytes.size);
    return true;
}

bool uuid_equal(uuid left, uuid right) {
    return memcmp(left.bytes, right.bytes, sizeof left.bytes) == 0;
}

bool uuid_time_ms(uuid id, int64_t *out) {
    if (id.bytes[6] >> 4 != 7) {
        return false;
    }
    *out = 0;
    for (size_t i = 0; i < 6; i++) {
        *out = *out << 8 | id.bytes[i];
    }
    return true;
}
