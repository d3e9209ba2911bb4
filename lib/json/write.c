#include "lib/json/json.h"

static bool needs_escape(uint8_t byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
}

void json_append_text(buffer *out, const char *text) {
    buffer_append_byte(out, '"');
    const uint8_t *at = (const uint8_t *)text;
    while (*at != '\0') {
        size_t plain = 0;
        while (!needs_escape(at[plain])) {
            plain++;
        }
        buffer_append(out, (slice){at, plain});
        at += plain;
        if (*at >= ' ') {
            buffer_append_byte(out, '\\');
            buffer_append_byte(out, *at++);
        } else if (*at != '\0') {
            buffer_printf(out, "\\u%04x", *at++);
        }
    }
    buffer_append_byte(out, '"');
}

void json_append_int(buffer *out, int64_t number) {
    char digits[sizeof("-9223372036854775808")];
    char *end = digits + sizeof digits;
    const char *start = text_spell_int64(end, number);
    buffer_append(out, (slice){(const uint8_t *)start, (size_t)(end - start)});
}

void json_append_texts(buffer *out, text_list texts) {
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < texts.count; i++) {
        json_append_separator(out);
        json_append_text(out, texts.items[i]);
    }
    buffer_append_byte(out, ']');
}

void json_append_int32s(buffer *out, const int32_t *items, size_t count) {
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        json_append_separator(out);
        json_append_int(out, items[i]);
    }
    buffer_append_byte(out, ']');
}

void json_append_properties(buffer *out, properties all) {
    buffer_append_byte(out, '{');
    for (size_t i = 0; i < all.count; i++) {
        json_append_text_member(out, all.items[i].key, all.items[i].value);
    }
    buffer_append_byte(out, '}');
}

static int append_piece(const char *piece, size_t size, void *out) {
    buffer_append(out, (slice){(const uint8_t *)piece, size});
    return 0;
}

void json_append_value(buffer *out, const json_t *value) {
    int result = json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
    ASSERT(result == 0);
}

const char *json_text_of(arena *memory, const json_t *value) {
    SCOPED(buffer_release) buffer text = {0};
    json_append_value(&text, value);
    return arena_text_from(memory, buffer_slice(&text));
}

void json_append_separator(buffer *out) {
    ASSERT(out->size > 0);
    uint8_t last = out->data[out->size - 1];
    if (last != '{' && last != '[') {
        buffer_append_byte(out, ',');
    }
}

void json_append_key(buffer *out, const char *name) {
    json_append_separator(out);
    json_append_text(out, name);
    buffer_append_byte(out, ':');
}

void json_append_text_member(buffer *out, const char *name, const char *text) {
    json_append_key(out, name);
    json_append_text(out, text);
}

void json_append_int_member(buffer *out, const char *name, int64_t number) {
    json_append_key(out, name);
    json_append_int(out, number);
}

void json_append_bool_member(buffer *out, const char *name, bool value) {
    json_append_key(out, name);
    buffer_append_text(out, value ? "true" : "false");
}

json_t *json_from_texts(text_list texts) {
    json_t *array = json_array();
    for (size_t i = 0; i < texts.count; i++) {
        json_array_append_new(array, json_string(texts.items[i]));
    }
    return array;
}

json_t *json_from_properties(properties all) {
    json_t *object = json_object();
    for (size_t i = 0; i < all.count; i++) {
        json_object_set_new(object, all.items[i].key, json_string(all.items[i].value));
    }
    return object;
}
