#include "lib/json/json.h"

#define DECODED_BYTES_MAX (2048 * MIB)
/* A shorter text cannot reach that, and is spared the count. */
#define UNCOUNTED_BYTES_MAX (8 * MIB)

static void release_value(void *value) {
    json_decref(value);
}

json_t *json_hold(arena *memory, json_t *value) {
    return arena_defer(memory, release_value, value);
}

status json_parse_value(arena *memory, slice text, json_t **out) {
    slice byte_order_mark = slice_of_text("\xEF\xBB\xBF");
    if (slice_starts_with(text, byte_order_mark)) {
        text = slice_from(text, byte_order_mark.size);
    }
    REQUIRE(text.size > 0, INVALID_ARGUMENT, "Malformed JSON: the text is empty");
    REQUIRE(text.size <= UNCOUNTED_BYTES_MAX || json_decoded_bytes(text) <= DECODED_BYTES_MAX,
            LIMIT_EXCEEDED, "The JSON decodes to more than the limit of %zu MiB",
            DECODED_BYTES_MAX / MIB);
    json_error_t error;
    json_t *value = json_loadb((const char *)text.data, text.size, JSON_DECODE_ANY, &error);
    if (value == NULL) {
        REQUIRE(json_error_code(&error) != json_error_stack_overflow, LIMIT_EXCEEDED,
                "The depth of the JSON is past the limit of %d levels", JSON_PARSER_MAX_DEPTH);
        /* What jansson quotes after "near" could be a secret. */
        char *quotation = strstr(error.text, " near '");
        if (quotation != NULL) {
            *quotation = '\0';
        }
        bool has_nul = json_error_code(&error) == json_error_null_character;
        return FAIL(INVALID_ARGUMENT, "Malformed JSON at line %d, column %d: %s", error.line,
                    error.column, has_nul ? "a string holds \\u0000" : error.text);
    }
    *out = json_hold(memory, value);
    return OK;
}

status json_parse(arena *memory, slice text, json_t **out) {
    TRY(json_parse_value(memory, text, out));
    REQUIRE(json_is_object(*out), INVALID_ARGUMENT, "Malformed JSON: expected an object");
    return OK;
}

json_t *json_member(const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static const char *kind_name(json_type kind) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "an array",  [JSON_STRING] = "a string",
        [JSON_INTEGER] = "an integer", [JSON_REAL] = "a fraction", [JSON_TRUE] = "a boolean",
        [JSON_FALSE] = "a boolean",    [JSON_NULL] = "null",
    };
    return names[kind];
}

static status required(const json_t *object, const char *name, json_type kind, json_t **out) {
    REQUIRE(json_is_object(object), INVALID_ARGUMENT, "Expected an object with the field '%s'",
            name);
    json_t *value = json_member(object, name);
    REQUIRE(value != NULL, INVALID_ARGUMENT, "Missing field '%s'", name);
    json_type actual = json_is_boolean(value) ? JSON_TRUE : json_typeof(value);
    REQUIRE(actual == kind, INVALID_ARGUMENT, "Field '%s' must be %s, not %s", name,
            kind_name(kind), kind_name(actual));
    *out = value;
    return OK;
}

static status required_array_of(const json_t *object, const char *name, json_type kind,
                                json_t **out) {
    TRY(required(object, name, JSON_ARRAY, out));
    for (size_t i = 0; i < json_array_size(*out); i++) {
        json_type actual = json_typeof(json_array_get(*out, i));
        REQUIRE(actual == kind, INVALID_ARGUMENT, "Field '%s[%zu]' must be %s, not %s", name, i,
                kind_name(kind), kind_name(actual));
    }
    return OK;
}

static status narrow(const char *name, int64_t wide, int32_t *out) {
    REQUIRE(wide >= INT32_MIN && wide <= INT32_MAX, INVALID_ARGUMENT,
            "Field '%s' must fit in 32 bits: %" PRId64, name, wide);
    *out = (int32_t)wide;
    return OK;
}

status json_required_text(const json_t *object, const char *name, const char **out) {
    json_t *value = NULL;
    TRY(required(object, name, JSON_STRING, &value));
    *out = json_string_value(value);
    return OK;
}

status json_required_int64(const json_t *object, const char *name, int64_t *out) {
    json_t *value = NULL;
    TRY(required(object, name, JSON_INTEGER, &value));
    *out = json_integer_value(value);
    return OK;
}

status json_required_int32(const json_t *object, const char *name, int32_t *out) {
    int64_t wide = 0;
    TRY(json_required_int64(object, name, &wide));
    return narrow(name, wide, out);
}

status json_required_bool(const json_t *object, const char *name, bool *out) {
    json_t *value = NULL;
    TRY(required(object, name, JSON_TRUE, &value));
    *out = json_is_true(value);
    return OK;
}

status json_required_object(const json_t *object, const char *name, json_t **out) {
    return required(object, name, JSON_OBJECT, out);
}

status json_required_array(const json_t *object, const char *name, json_t **out) {
    return required(object, name, JSON_ARRAY, out);
}

status json_required_properties(arena *memory, const json_t *object, const char *name,
                                properties *out) {
    json_t *map = NULL;
    TRY(required(object, name, JSON_OBJECT, &map));
    property *pairs = ARENA_ARRAY(memory, property, json_object_size(map));
    size_t count = 0;
    for (void *at = json_object_iter(map); at != NULL; at = json_object_iter_next(map, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        REQUIRE(json_is_string(value), INVALID_ARGUMENT, "Field '%s.%s' must be a string, not %s",
                name, key, kind_name(json_typeof(value)));
        pairs[count++] = (property){key, json_string_value(value)};
    }
    *out = properties_from(memory, pairs, count);
    return OK;
}

status json_required_texts(arena *memory, const json_t *object, const char *name, text_list *out) {
    json_t *array = NULL;
    TRY(required_array_of(object, name, JSON_STRING, &array));
    out->count = json_array_size(array);
    out->items = ARENA_ARRAY(memory, const char *, out->count);
    for (size_t i = 0; i < out->count; i++) {
        out->items[i] = json_string_value(json_array_get(array, i));
    }
    return OK;
}

status json_required_int64s(arena *memory, const json_t *object, const char *name, int64_t **items,
                            size_t *count) {
    json_t *array = NULL;
    TRY(required_array_of(object, name, JSON_INTEGER, &array));
    *count = json_array_size(array);
    *items = ARENA_ARRAY(memory, int64_t, *count);
    for (size_t i = 0; i < *count; i++) {
        (*items)[i] = json_integer_value(json_array_get(array, i));
    }
    return OK;
}

status json_required_int32s(arena *memory, const json_t *object, const char *name, int32_t **items,
                            size_t *count) {
    int64_t *wide = NULL;
    TRY(json_required_int64s(memory, object, name, &wide, count));
    *items = ARENA_ARRAY(memory, int32_t, *count);
    for (size_t i = 0; i < *count; i++) {
        TRY(narrow(name, wide[i], &(*items)[i]));
    }
    return OK;
}

static bool is_absent(const json_t *object, const char *name) {
    return json_member(object, name) == NULL;
}

status json_optional_text(const json_t *object, const char *name, const char **out) {
    return is_absent(object, name) ? OK : json_required_text(object, name, out);
}

status json_optional_int32(const json_t *object, const char *name, int32_t *out) {
    return is_absent(object, name) ? OK : json_required_int32(object, name, out);
}

status json_optional_int64(const json_t *object, const char *name, int64_t *out) {
    return is_absent(object, name) ? OK : json_required_int64(object, name, out);
}

status json_optional_bool(const json_t *object, const char *name, bool *out) {
    return is_absent(object, name) ? OK : json_required_bool(object, name, out);
}

status json_optional_object(const json_t *object, const char *name, json_t **out) {
    return is_absent(object, name) ? OK : json_required_object(object, name, out);
}

status json_optional_array(const json_t *object, const char *name, json_t **out) {
    return is_absent(object, name) ? OK : json_required_array(object, name, out);
}

status json_optional_properties(arena *memory, const json_t *object, const char *name,
                                properties *out) {
    return is_absent(object, name) ? OK : json_required_properties(memory, object, name, out);
}

status json_optional_texts(arena *memory, const json_t *object, const char *name, text_list *out) {
    return is_absent(object, name) ? OK : json_required_texts(memory, object, name, out);
}
