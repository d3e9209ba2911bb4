#include "lib/cloud/allowed.h"

status allowed_check(arena *memory, properties given, const char *names, const char *what) {
    text_list allowed = text_split(memory, names, ',');
    for (size_t i = 0; i < given.count; i++) {
        bool is_allowed = false;
        for (size_t j = 0; j < allowed.count; j++) {
            is_allowed = is_allowed || text_equal(given.items[i].key, allowed.items[j]);
        }
        REQUIRE(is_allowed && !text_has_control(given.items[i].value), INVALID_ARGUMENT,
                "the %s `%s` cannot be signed", what, given.items[i].key);
    }
    return OK;
}
