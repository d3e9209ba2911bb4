/* Reading a system's settings. Each leaves its result as it is if the key is absent, and names the
 * key if the value is bad. */
#pragma once

#include "lib/vending/system.h"

typedef struct {
    const char *key;
    status (*parse)(arena *memory, const char *typed, const char **out);
    const char **value;
} text_field;

MUST_USE status fields_read_texts(arena *memory, properties settings, const text_field *fields,
                                  size_t count);
MUST_USE status fields_read_number(arena *memory, properties settings, const char *key,
                                   int64_t least, int64_t most, int64_t *out);
MUST_USE status fields_read_switch(arena *memory, properties settings, const char *key, bool *out);

/* Both drop the white space around it. A word is printable ASCII with no spaces. */
MUST_USE status fields_parse_text(arena *memory, const char *typed, const char **out);
MUST_USE status fields_parse_word(arena *memory, const char *typed, const char **out);
