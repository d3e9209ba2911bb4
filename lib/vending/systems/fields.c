#include "lib/vending/systems/fields.h"

#include <ctype.h>

status fields_read_texts(arena *memory, properties settings, const text_field *fields,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *typed = settings_get(memory, settings, fields[i].key);
        if (typed != NULL) {
            TRY(status_wrap(fields[i].parse(memory, typed, fields[i].value),
                            "Invalid property `%s`", fields[i].key));
        }
    }
    return OK;
}

status fields_read_number(arena *memory, properties settings, const char *key, int64_t least,
                          int64_t most, int64_t *out) {
    const char *typed = settings_get(memory, settings, key);
    REQUIRE(typed == NULL || (text_to_int64(typed, out) && *out >= least && *out <= most),
            INVALID_ARGUMENT,
            "Invalid property `%s`: `%s` is not a whole number from %" PRId64 " to %" PRId64, key,
            typed, least, most);
    return OK;
}

status fields_read_switch(arena *memory, properties settings, const char *key, bool *out) {
    const char *typed = settings_get(memory, settings, key);
    REQUIRE(typed == NULL || text_to_bool(typed, out), INVALID_ARGUMENT,
            "Invalid property `%s`: `%s` is neither true nor false", key, typed);
    return OK;
}

status fields_parse_text(arena *memory, const char *typed, const char **out) {
    *out = text_trim(memory, typed);
    return OK;
}

status fields_parse_word(arena *memory, const char *typed, const char **out) {
    *out = text_trim(memory, typed);
    for (const char *at = *out; *at != '\0'; at++) {
        REQUIRE(isgraph((uint8_t)*at), INVALID_ARGUMENT, "it must be ASCII, with no spaces");
    }
    return OK;
}
