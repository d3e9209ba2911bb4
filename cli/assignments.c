#include "cli/assignments.h"

#include "lib/service/text_file.h"

status assignment_read_file(arena *memory, const char *path, const char **out) {
    TRY(text_file_read(memory, path, out));
    REQUIRE(!text_is_empty(*out), INVALID_ARGUMENT, "%s: it is empty",
            text_equal(path, "-") ? "standard input" : path);
    return OK;
}

static const char *key_of(arena *memory, const char *word) {
    return text_trim(memory, arena_printf(memory, "%.*s", (int)strcspn(word, "=@"), word));
}

/* A malformed word is named by its position, since it may be a secret. */
status assignments_check(arena *memory, text_list words) {
    for (size_t i = 0; i < words.count; i++) {
        REQUIRE(strpbrk(words.items[i], "=@") != NULL &&
                    !text_is_empty(key_of(memory, words.items[i])),
                INVALID_ARGUMENT, "property %zu is not KEY=VALUE or KEY@FILE", i + 1);
    }
    return OK;
}

static status read_assignment(arena *memory, const char *word, property *out) {
    size_t key_size = strcspn(word, "=@");
    out->key = key_of(memory, word);
    out->value = word + key_size + 1;
    if (word[key_size] == '@') {
        return status_wrap(assignment_read_file(memory, out->value, &out->value), "cannot read %s",
                           out->key);
    }
    REQUIRE(text_is_valid(slice_of_text(word)), INVALID_ARGUMENT, "%s is not UTF-8 text", out->key);
    return OK;
}

status assignments_read(arena *memory, text_list words, properties *out) {
    TRY(assignments_check(memory, words));
    property *pairs = ARENA_ARRAY(memory, property, words.count);
    for (size_t i = 0; i < words.count; i++) {
        TRY(read_assignment(memory, words.items[i], &pairs[i]));
    }
    *out = properties_from(memory, pairs, words.count);
    return OK;
}

status duration_parse(arena *memory, const char *typed, int64_t *out_ms) {
    static const struct {
        char letter;
        int64_t ms;
    } units[] = {{'d', 86400000}, {'h', 3600000}, {'m', 60000}, {'s', 1000}};
    size_t digits = strspn(typed, "0123456789");
    int64_t count = 0;
    bool is_number = text_to_int64(arena_printf(memory, "%.*s", (int)digits, typed), &count) &&
                     count > 0 && count <= INT32_MAX;
    for (size_t i = 0; is_number && i < COUNT_OF(units); i++) {
        if (typed[digits] == units[i].letter && typed[digits + 1] == '\0') {
            *out_ms = count * units[i].ms;
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT, "`%s` is not an age, such as 7d, 12h, 30m or 5s", typed);
}
