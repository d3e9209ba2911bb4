#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <strings.h>
#include <unistr.h>

bool text_equal_ignoring_case(const char *left, const char *right) {
    return strcasecmp(left, right) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_is_valid(slice bytes) {
    return bytes.size == 0 ||
           (memchr(bytes.data, 0, bytes.size) == NULL && u8_check(bytes.data, bytes.size) == NULL);
}

void text_repair_utf8(char *text) {
    uint8_t *at = (uint8_t *)text;
    const uint8_t *end = at + strlen(text);
    while ((at = (uint8_t *)u8_check(at, (size_t)(end - at))) != NULL) {
        *at = '?';
    }
}

bool text_has_control(const char *text) {
    for (const uint8_t *at = (const uint8_t *)text; *at != 0; at++) {
        if (*at >= ' ' && *at <= '~') {
            continue;
        }
        bool is_c1 = at[0] == 0xC2 && at[1] >= 0x80 && at[1] <= 0x9F;
        if (iscntrl(*at) || is_c1) {
            return true;
        }
    }
    return false;
}

/* Text that is copied from a web page brings these along. */
static bool is_no_break_space(const uint8_t *at) {
    return at[0] == 0xC2 && at[1] == 0xA0;
}

static slice trimmed(const char *text) {
    slice rest = slice_of_text(text);
    while (rest.size > 0 && (isspace(rest.data[0]) || is_no_break_space(rest.data))) {
        rest = slice_from(rest, isspace(rest.data[0]) ? 1 : 2);
    }
    while (rest.size > 0 && (isspace(rest.data[rest.size - 1]) ||
                             (rest.size > 1 && is_no_break_space(rest.data + rest.size - 2)))) {
        rest.size -= isspace(rest.data[rest.size - 1]) ? 1 : 2;
    }
    return rest;
}

const char *text_trim(arena *memory, const char *text) {
    return arena_text_from(memory, trimmed(text));
}

text_list text_split(arena *memory, const char *text, char separator) {
    text_list pieces = {0};
    char *rest = text[0] == '\0' ? NULL : arena_text(memory, text);
    while (rest != NULL) {
        ARENA_PUSH(memory, pieces.items, pieces.count, strsep(&rest, (char[]){separator, '\0'}));
    }
    return pieces;
}

text_list text_split_list(arena *memory, const char *text) {
    text_list pieces = text_split(memory, text, ',');
    text_list items = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        const char *item = text_trim(memory, pieces.items[i]);
        if (item[0] != '\0') {
            ARENA_PUSH(memory, items.items, items.count, item);
        }
    }
    return items;
}

bool text_list_has(text_list all, const char *text) {
    for (size_t i = 0; i < all.count; i++) {
        if (text_equal(all.items[i], text)) {
            return true;
        }
    }
    return false;
}

const char *text_join(arena *memory, text_list pieces, const char *separator) {
    size_t size = 1;
    for (size_t i = 0; i < pieces.count; i++) {
        size += strlen(pieces.items[i]) + strlen(separator);
    }
    char *joined = ARENA_ARRAY(memory, char, size);
    char *end = joined;
    for (size_t i = 0; i < pieces.count; i++) {
        end = stpcpy(stpcpy(end, i == 0 ? "" : separator), pieces.items[i]);
    }
    return joined;
}

const char *text_from_int64(arena *memory, int64_t number) {
    char digits[sizeof("-9223372036854775808")] = {0};
    return arena_text(memory, text_spell_int64(digits + sizeof digits - 1, number));
}

char *text_spell_int64(char *end, int64_t number) {
    uint64_t magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        *--end = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (number < 0) {
        *--end = '-';
    }
    return end;
}

bool text_to_int64(const char *text, int64_t *out) {
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno != 0 || end == text || trimmed(end).size > 0) {
        return false;
    }
    *out = value;
    return true;
}

static bool is_word(slice typed, const char *word) {
    return typed.size == strlen(word) &&
           strncasecmp((const char *)typed.data, word, typed.size) == 0;
}

bool text_to_bool(const char *text, bool *out) {
    slice word = trimmed(text);
    if (!is_word(word, "true") && !is_word(word, "false")) {
        return false;
    }
    *out = is_word(word, "true");
    return true;
}

const char *text_hex(arena *memory, slice bytes) {
    size_t size = 2 * bytes.size + 1;
    char *hex = ARENA_ARRAY(memory, char, size);
    return bytes.size == 0 ? hex : sodium_bin2hex(hex, size, bytes.data, bytes.size);
}

enum { SUGGESTION_LENGTH_MAX = 128 };

static size_t edit_distance(const char *left, const char *right) {
    size_t width = strnlen(right, SUGGESTION_LENGTH_MAX);
    size_t height = strnlen(left, SUGGESTION_LENGTH_MAX);
    size_t row[SUGGESTION_LENGTH_MAX + 1] = {0};
    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < height; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t replaced = diagonal + (tolower((uint8_t)left[i]) != tolower((uint8_t)right[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[width];
}

const char *text_nearest(const char *typed, text_list candidates) {
    const char *nearest = NULL;
    size_t least = MIN(strlen(typed) / 3 + 2, 6);
    for (size_t i = 0; i < candidates.count; i++) {
        size_t distance = edit_distance(typed, candidates.items[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates.items[i];
        }
    }
    return nearest;
}
