/* NUL-terminated UTF-8. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/bytes.h"

typedef struct {
    const char **items;
    size_t count;
} text_list;

static inline bool text_equal(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

/* True for NULL too. */
static inline bool text_is_empty(const char *text) {
    return text == NULL || text[0] == '\0';
}

bool text_equal_ignoring_case(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Valid UTF-8 with no NUL. */
bool text_is_valid(slice bytes);
/* Replaces each byte that is not part of valid UTF-8 with '?'. */
void text_repair_utf8(char *text);
/* Whether it holds a C0 or C1 control character, or DEL. */
bool text_has_control(const char *text);

/* Without the white space around it. */
const char *text_trim(arena *memory, const char *text);
/* Every piece, empty ones too. "" has none. */
text_list text_split(arena *memory, const char *text, char separator);
/* The items of a list with commas between, as people type one: trimmed, and with no empty ones. */
text_list text_split_list(arena *memory, const char *text);
bool text_list_has(text_list all, const char *text);
const char *text_join(arena *memory, text_list pieces, const char *separator);

/* For a commit's path, where printf would be a tenth of the work. */
#define TEXT_CONCAT(memory, ...) \
    text_join(                   \
        memory,                  \
        (text_list){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))}, "")
const char *text_from_int64(arena *memory, int64_t number);
/* Writes up to 20 characters, which stop just before `end`. Returns the first. */
char *text_spell_int64(char *end, int64_t number);

/* Both allow white space around the value; `true` and `false` are read in any case. */
MUST_USE bool text_to_int64(const char *text, int64_t *out);
MUST_USE bool text_to_bool(const char *text, bool *out);

const char *text_hex(arena *memory, slice bytes);

/* The candidate that `typed` is most likely a slip for, or NULL if none is close. */
const char *text_nearest(const char *typed, text_list candidates);
