#pragma once

#include <sodium.h>

#include "lib/base/macros.h"

/* `variant` is one of libsodium's, and `ignored` may be NULL. `out` has room for the text's length.
 */
static inline MUST_USE bool base64_decode(const char *text, int variant, const char *ignored,
                                          uint8_t *out, size_t *size) {
    size_t length = 0;
    /* Where `char` is signed, libsodium 1.0.18 takes any byte past ASCII for the digit 63. */
    while (text[length] != '\0' && (uint8_t)text[length] < 0x80) {
        length++;
    }
    return text[length] == '\0' &&
           sodium_base642bin(out, length, text, length, ignored, size, NULL, variant) == 0;
}
