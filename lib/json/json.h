/* Reading JSON through jansson, with errors that name the field, and writing it to a buffer.
 *
 * Every failure is INVALID_ARGUMENT. A member that is null counts as absent. A `json_required_x`
 * fails on an absent member; a `json_optional_x` leaves `*out` as it was. Texts are borrowed from
 * the document. */
#pragma once

#include <jansson.h>

#include "lib/base/properties.h"

/* About how much memory parsing the text would take, which can be 80 times its length. */
size_t json_decoded_bytes(slice text);

/* Both skip a byte order mark. The arena holds the result. `json_parse` takes only an object. */
MUST_USE status json_parse(arena *memory, slice text, json_t **out);
MUST_USE status json_parse_value(arena *memory, slice text, json_t **out);

/* Gives a reference to the arena, and returns the value. */
json_t *json_hold(arena *memory, json_t *value);

/* NULL if it is absent, or if `object` is no object. */
json_t *json_member(const json_t *object, const char *name);

MUST_USE status json_required_text(const json_t *object, const char *name, const char **out);
MUST_USE status json_optional_text(const json_t *object, const char *name, const char **out);
MUST_USE status json_required_int32(const json_t *object, const char *name, int32_t *out);
MUST_USE status json_optional_int32(const json_t *object, const char *name, int32_t *out);
MUST_USE status json_required_int64(const json_t *object, const char *name, int64_t *out);
MUST_USE status json_optional_int64(const json_t *object, const char *name, int64_t *out);
MUST_USE status json_required_bool(const json_t *object, const char *name, bool *out);
MUST_USE status json_optional_bool(const json_t *object, const char *name, bool *out);
MUST_USE status json_required_object(const json_t *object, const char *name, json_t **out);
MUST_USE status json_optional_object(const json_t *object, const char *name, json_t **out);
MUST_USE status json_required_array(const json_t *object, const char *name, json_t **out);
MUST_USE status json_optional_array(const json_t *object, const char *name, json_t **out);

/* An object whose values are all strings. */
MUST_USE status json_required_properties(arena *memory, const json_t *object, const char *name,
                                         properties *out);
MUST_USE status json_optional_properties(arena *memory, const json_t *object, const char *name,
                                         properties *out);

/* An array of strings. */
MUST_USE status json_required_texts(arena *memory, const json_t *object, const char *name,
                                    text_list *out);
MUST_USE status json_optional_texts(arena *memory, const json_t *object, const char *name,
                                    text_list *out);

/* Arrays of integers. */
MUST_USE status json_required_int32s(arena *memory, const json_t *object, const char *name,
                                     int32_t **items, size_t *count);
MUST_USE status json_required_int64s(arena *memory, const json_t *object, const char *name,
                                     int64_t **items, size_t *count);

/* New references. */
json_t *json_from_texts(text_list texts);
json_t *json_from_properties(properties all);

/* Writing is compact. Texts must be valid UTF-8. */
void json_append_text(buffer *out, const char *text);
void json_append_int(buffer *out, int64_t number);
void json_append_texts(buffer *out, text_list texts);
void json_append_int32s(buffer *out, const int32_t *items, size_t count);
void json_append_properties(buffer *out, properties all);
void json_append_value(buffer *out, const json_t *value);
const char *json_text_of(arena *memory, const json_t *value);

/* A comma, unless the buffer ends in `{` or `[`. Call it before each element of an array. */
void json_append_separator(buffer *out);
/* The separator and `"name":`. */
void json_append_key(buffer *out, const char *name);
/* A key and its value. */
void json_append_text_member(buffer *out, const char *name, const char *text);
void json_append_int_member(buffer *out, const char *name, int64_t number);
void json_append_bool_member(buffer *out, const char *name, bool value);
