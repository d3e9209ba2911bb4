/* An engine can't load a table that has a default which it can't parse, so these are checked. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "lib/base/uuid.h"
#include "lib/iceberg/type.h"
#include "lib/json/json.h"

#define DIGITS "0123456789"
enum { FRACTION_DIGITS_MAX = 9, SECONDS_MAX = 59 };

/* Each `skip_x` gives what follows an x at the start of the text, or NULL. They pass NULL on. */
static const char *skip_shape(const char *text, const char *shape) {
    for (; text != NULL && *shape != '\0'; shape++) {
        bool fits = *shape == '9' ? isdigit((unsigned char)*text) : *text == *shape;
        text = fits ? text + 1 : NULL;
    }
    return text;
}

static const char *skip_date(const char *text) {
    struct tm given = {0};
    if (skip_shape(text, "9999-99-99") == NULL || strptime(text, "%Y-%m-%d", &given) == NULL) {
        return NULL;
    }
    struct tm normal = given;
    (void)timegm(&normal);
    return normal.tm_mday == given.tm_mday ? skip_shape(text, "9999-99-99") : NULL;
}

static const char *skip_time(const char *text) {
    const char *format = skip_shape(text, "99:99:99") != NULL ? "%H:%M:%S" : "%H:%M";
    struct tm given = {0};
    const char *rest = skip_shape(text, "99:99") == NULL ? NULL : strptime(text, format, &given);
    if (rest == NULL || given.tm_sec > SECONDS_MAX) {
        return NULL;
    }
    if (skip_shape(text, "99:99:99.") == NULL) {
        return rest;
    }
    size_t digits = strspn(rest + 1, DIGITS);
    return digits <= FRACTION_DIGITS_MAX ? rest + 1 + digits : NULL;
}

static const char *skip_timestamp(const char *text) {
    return skip_time(skip_shape(skip_date(text), "T"));
}

static bool is_exactly(const char *rest, const char *expected) {
    return rest != NULL && text_equal(rest, expected);
}

static bool is_decimal(const char *text, int64_t scale) {
    text += text[0] == '-' || text[0] == '+';
    size_t whole = strspn(text, DIGITS);
    text += whole;
    text += text[0] == '.';
    size_t fraction = strspn(text, DIGITS);
    text += fraction;
    int64_t exponent = 0;
    bool ends_well = text[0] == '\0' ||
                     (toupper((unsigned char)text[0]) == 'E' && text_to_int64(text + 1, &exponent));
    return whole + fraction > 0 && ends_well && exponent == (int64_t)fraction - scale;
}

static bool is_hex(const char *text) {
    size_t length = strspn(text, DIGITS "abcdefABCDEF");
    return text[length] == '\0' && length % 2 == 0;
}

static bool text_suits(column_type type, const char *text) {
    uuid id;
    switch (type.kind) {
    case TYPE_STRING:
        return true;
    case TYPE_DECIMAL:
        return is_decimal(text, type.size);
    case TYPE_DATE:
        return is_exactly(skip_date(text), "");
    case TYPE_TIME:
        return is_exactly(skip_time(text), "");
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NS:
        return is_exactly(skip_timestamp(text), "");
    case TYPE_TIMESTAMPTZ:
    case TYPE_TIMESTAMPTZ_NS:
        return is_exactly(skip_timestamp(text), "+00:00") || is_exactly(skip_timestamp(text), "Z");
    case TYPE_UUID:
        return uuid_parse(text, &id);
    case TYPE_FIXED:
        return is_hex(text) && (int64_t)strlen(text) == 2 * type.size;
    case TYPE_BINARY:
        return is_hex(text);
    default:
        return false;
    }
}

static bool value_suits(column_type type, const json_t *value) {
    switch (type.kind) {
    case TYPE_BOOLEAN:
        return json_is_boolean(value);
    case TYPE_INT:
        return json_is_integer(value) && json_integer_value(value) >= INT32_MIN &&
               json_integer_value(value) <= INT32_MAX;
    case TYPE_LONG:
        return json_is_integer(value);
    case TYPE_FLOAT:
        return json_is_number(value) && isfinite((float)json_number_value(value));
    case TYPE_DOUBLE:
        return json_is_number(value);
    default:
        return json_is_string(value) && text_suits(type, json_string_value(value));
    }
}

/* Short, so that 0.1 stays 0.1, and never an integer, which Java refuses for these types. */
static const char *spell_fraction(arena *memory, double number) {
    const char *text = arena_printf(memory, "%.*g", DBL_DIG, number);
    for (int digits = DBL_DIG + 1; strtod(text, NULL) != number; digits++) {
        text = arena_printf(memory, "%.*g", digits, number);
    }
    return strpbrk(text, ".e") != NULL ? text : arena_printf(memory, "%s.0", text);
}

status type_check_default(arena *memory, column_type type, const char *json, const char **out) {
    *out = "";
    if (text_is_empty(json)) {
        return OK;
    }
    json_t *value = NULL;
    TRY(status_wrap(json_parse_value(memory, slice_of_text(json), &value), "Invalid default"));
    if (json_is_null(value)) {
        return OK;
    }
    REQUIRE(value_suits(type, value), INVALID_ARGUMENT, "Cannot parse default as a %s value: %s",
            type.text, json);
    bool is_fraction = type.kind == TYPE_FLOAT || type.kind == TYPE_DOUBLE;
    *out = is_fraction ? spell_fraction(memory, json_number_value(value))
                       : json_text_of(memory, value);
    return OK;
}
