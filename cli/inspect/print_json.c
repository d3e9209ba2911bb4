#include "cli/inspect/print.h"
#include "cli/output.h"
#include "lib/json/json.h"

typedef struct {
    FILE *out;
    size_t open_count; /* The last field and those that hold it, whose braces are not closed yet. */
} json_printer;

/* Closes the fields that are at this depth or below. */
static void close_fields(json_printer *self, size_t depth) {
    for (bool is_innermost = true; self->open_count > depth; is_innermost = false) {
        fputs(is_innermost ? "}" : "]}", self->out);
        self->open_count--;
    }
}

static void append_value(buffer *json, const field *next) {
    if (next->kind == VALUE_WORD || next->kind == VALUE_TEXT) {
        json_append_text_member(json, "value", next->value);
    } else if (next->kind != VALUE_NONE) {
        json_append_key(json, "value");
        /* A line break can only be indentation. */
        for (const char *at = next->value; *at != '\0'; at += strspn(at, "\n ")) {
            size_t length = strcspn(at, "\n");
            buffer_append(json, (slice){(const uint8_t *)at, length});
            at += length;
        }
    }
}

static void print_safely(arena *memory, buffer *json, FILE *out) {
    fputs(output_safe(memory, (const char *)arena_adopt(memory, json).data), out);
}

static void print_field(void *context, const field *next) {
    json_printer *self = context;
    bool is_first = self->open_count == next->depth;
    close_fields(self, next->depth);
    fputs(!is_first ? ",\n" : next->depth > 0 ? ",\"fields\":[\n" : "\n", self->out);
    self->open_count++;

    SCOPED(arena_release) arena scratch = {0};
    buffer json = {0};
    buffer_append_byte(&json, '{');
    json_append_text_member(&json, "name", next->name);
    if (next->ordinal > 0) {
        json_append_int_member(&json, "index", (int64_t)next->ordinal - 1);
    }
    json_append_text_member(&json, "type", next->type);
    json_append_int_member(&json, "offset", (int64_t)next->offset);
    json_append_int_member(&json, "size", (int64_t)next->size);
    append_value(&json, next);
    if (next->is_secret) {
        json_append_bool_member(&json, "hidden", true);
    }
    if (next->note != NULL) {
        json_append_text_member(&json, "note", next->note);
    }
    if (next->damage != NULL) {
        json_append_text_member(&json, "damage", next->damage);
    }
    print_safely(&scratch, &json, self->out);
}

void print_append_findings(buffer *json, slice object, const findings *found) {
    json_append_text_member(json, "kind", found->kind);
    json_append_int_member(json, "size", (int64_t)object.size);
    json_append_int_member(json, "frame_count", (int64_t)found->frame_count);
    json_append_int_member(json, "record_count", (int64_t)found->record_count);
    json_append_key(json, "space");
    buffer_append_byte(json, '{');
    for (space_use use = 0; use < USE_COUNT; use++) {
        json_append_int_member(json, space_use_names[use].key, (int64_t)found->space[use]);
    }
    buffer_append_byte(json, '}');
    json_append_int_member(json, "damage_count", (int64_t)found->damage_count);
    json_append_key(json, "damage");
    buffer_append_byte(json, '[');
    for (size_t i = 0; i < found->listed_count; i++) {
        json_append_separator(json);
        buffer_append_byte(json, '{');
        json_append_int_member(json, "offset", (int64_t)found->damage[i].offset);
        json_append_text_member(json, "message", found->damage[i].message);
        buffer_append_byte(json, '}');
    }
    buffer_append_byte(json, ']');
}

findings print_as_json(arena *memory, slice object, FILE *out) {
    json_printer self = {.out = out};
    fputs("{\"fields\":[", out);
    findings found =
        decode_object(memory, object, PRINTED_BYTES_MAX, (field_sink){print_field, &self});
    close_fields(&self, 0);
    buffer json = {0};
    buffer_append_byte(&json, ']');
    print_append_findings(&json, object, &found);
    print_safely(memory, &json, out);
    fputs("}\n", out);
    return found;
}
