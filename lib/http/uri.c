#include "lib/http/uri.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_unreserved(uint8_t byte) {
    return isalnum(byte) || strchr("-._~", byte) != NULL;
}

const char *uri_encode(arena *memory, const char *text, uri_slash slash) {
    static const char digits[] = "0123456789ABCDEF";
    char *encoded = ARENA_ARRAY(memory, char, 3 * strlen(text) + 1);
    char *end = encoded;
    for (const uint8_t *at = (const uint8_t *)text; *at != 0; at++) {
        if (is_unreserved(*at) || (*at == '/' && slash == URI_KEEP_SLASH)) {
            *end++ = (char)*at;
        } else {
            *end++ = '%';
            *end++ = digits[*at >> 4];
            *end++ = digits[*at & 0xF];
        }
    }
    return encoded;
}

status uri_decode(arena *memory, const char *encoded, uri_plus plus, const char **out) {
    uint8_t *decoded = ARENA_ARRAY(memory, uint8_t, strlen(encoded) + 1);
    size_t size = 0;
    for (const char *at = encoded; *at != '\0'; at++) {
        if (*at == '%') {
            REQUIRE(isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]), INVALID_ARGUMENT,
                    "`%.3s` is not a percent-escape (write a percent sign as %%25)", at);
            decoded[size++] = (uint8_t)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            decoded[size++] = *at == '+' && plus == URI_PLUS_IS_SPACE ? ' ' : (uint8_t)*at;
        }
    }
    REQUIRE(text_is_valid((slice){decoded, size}), INVALID_ARGUMENT,
            "`%.200s` does not decode to UTF-8 text, or holds a NUL", encoded);
    *out = (const char *)decoded;
    return OK;
}

status uri_decode_query(arena *memory, const char *query, properties *out) {
    property *pairs = NULL;
    size_t count = 0;
    for (char *rest = arena_text(memory, query); rest != NULL;) {
        char *value = strsep(&rest, "&");
        if (value[0] == '\0') {
            continue;
        }
        const char *name = strsep(&value, "=");
        property pair = {0};
        TRY(uri_decode(memory, name, URI_PLUS_IS_SPACE, &pair.key));
        TRY(uri_decode(memory, value == NULL ? "" : value, URI_PLUS_IS_SPACE, &pair.value));
        ARENA_PUSH(memory, pairs, count, pair);
    }
    *out = properties_from(memory, pairs, count);
    return OK;
}
