#include "cli/present.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *label(arena *memory, const char *key) {
    if (text_equal(key, "full_name")) {
        return "name";
    }
    bool has_unit = text_ends_with(key, "_ms") || text_ends_with(key, "_bytes");
    return has_unit ? arena_printf(memory, "%.*s", (int)(strrchr(key, '_') - key), key) : key;
}

static const char *scalar_text(arena *memory, const char *key, const json_t *value) {
    if (json_is_integer(value)) {
        int64_t number = json_integer_value(value);
        return text_ends_with(key, "_time_ms") ? output_time(memory, number)
               : text_ends_with(key, "_ms")    ? output_duration(memory, number)
               : text_ends_with(key, "_bytes") ? output_size(memory, (uint64_t)number)
                                               : text_from_int64(memory, number);
    }
    if (json_is_boolean(value)) {
        return json_is_true(value) ? "yes" : "no";
    }
    if (json_is_string(value) || json_is_null(value) || value == NULL) {
        return json_is_string(value) ? json_string_value(value) : "";
    }
    return arena_defer(memory, free, json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
}

/* One for each of an object's members, or else just one. */
static text_list value_texts(arena *memory, const char *key, json_t *value) {
    text_list pieces = {0};
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(value, name, member) {
        ARENA_PUSH(memory, pieces.items, pieces.count,
                   TEXT_CONCAT(memory, name, "=", scalar_text(memory, "", member)));
    }
    if (pieces.count > 0) {
        return pieces;
    }
    text_list items = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        ARENA_PUSH(memory, items.items, items.count,
                   scalar_text(memory, key, json_array_get(value, i)));
    }
    bool is_scalar = !json_is_array(value) && !json_is_object(value);
    ARENA_PUSH(memory, pieces.items, pieces.count,
               is_scalar ? scalar_text(memory, key, value) : text_join(memory, items, ", "));
    return pieces;
}

/* A text's later lines are indented, so that none can pass for another member. */
static void add_field(output_table *fields, const char *key, json_t *value) {
    arena *memory = fields->memory;
    text_list texts = value_texts(memory, key, value);
    for (size_t i = 0; i < texts.count; i++) {
        text_list lines = text_split(memory, texts.items[i], '\n');
        OUTPUT_ROW(fields, i == 0 ? label(memory, key) : " ",
                   lines.count == 0 ? NULL : lines.items[0]);
        for (size_t j = 1; j < lines.count; j++) {
            OUTPUT_ROW(fields, " ", TEXT_CONCAT(memory, "  ", lines.items[j]));
        }
    }
}

static void print_rows(arena *memory, const json_t *array, text_list keys) {
    text_list row = {ARENA_ARRAY(memory, const char *, keys.count), keys.count};
    for (size_t i = 0; i < keys.count; i++) {
        char *heading = arena_text(memory, label(memory, keys.items[i]));
        for (char *at = heading; *at != '\0'; at++) {
            *at = (char)toupper((uint8_t)*at);
        }
        row.items[i] = heading;
    }
    output_table table = output_table_new(memory, row);
    for (size_t i = 0; i < json_array_size(array); i++) {
        for (size_t j = 0; j < keys.count; j++) {
            json_t *value = json_object_get(json_array_get(array, i), keys.items[j]);
            row.items[j] = text_join(memory, value_texts(memory, keys.items[j], value), ", ");
        }
        output_table_add(&table, row);
    }
    print_table(&table);
}

static text_list keys_of(arena *memory, json_t *object) {
    text_list keys = {0};
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        ARENA_PUSH(memory, keys.items, keys.count, json_object_iter_key(at));
    }
    return keys;
}

static void print_fields(arena *memory, json_t *object) {
    text_list within_full_name = KEYS("catalog", "namespace", "name");
    bool has_full_name = json_object_get(object, "full_name") != NULL;
    output_table fields = OUTPUT_FIELDS(memory);
    text_list tables = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (json_is_object(json_array_get(value, 0))) {
            ARENA_PUSH(memory, tables.items, tables.count, key);
        } else if (!has_full_name || !text_list_has(within_full_name, key)) {
            add_field(&fields, key, value);
        }
    }
    print_table(&fields);
    for (size_t i = 0; i < tables.count; i++) {
        const json_t *rows = json_object_get(object, tables.items[i]);
        printf("\n%s:\n", tables.items[i]);
        print_rows(memory, rows, keys_of(memory, json_array_get(rows, 0)));
    }
}

void present_object(const invocation *self, json_t *object) {
    if (self->wants_json) {
        print_json(object);
    } else {
        print_fields(self->memory, json_hold(self->memory, object));
    }
}

void present_list(const invocation *self, json_t *array, text_list keys) {
    if (self->wants_json) {
        print_json(array);
    } else {
        print_rows(self->memory, json_hold(self->memory, array), keys);
    }
}

void present_done(const invocation *self, json_t *value, const char *format, ...) {
    if (self->wants_json) {
        print_json(value);
        return;
    }
    json_decref(value);
    char *sentence = NULL;
    va_list arguments;
    va_start(arguments, format);
    ASSERT(vasprintf(&sentence, format, arguments) >= 0);
    va_end(arguments);
    print_line("%s", sentence);
    free(sentence);
}

json_t *with_members(json_t *object, json_t *more) {
    ASSERT(json_object_update_new(object, more) == 0);
    return object;
}

json_t *with_audit(json_t *object, const ApiAudit *audit) {
    const ApiAudit none = API_AUDIT__INIT;
    audit = audit == NULL ? &none : audit;
    return with_members(object,
                        json_pack("{ss so ss so}", "creator", audit->creator, "create_time_ms",
                                  time_to_json(audit->create_time_ms), "updater", audit->updater,
                                  "update_time_ms", time_to_json(audit->update_time_ms)));
}

json_t *time_to_json(int64_t wall_ms) {
    return wall_ms == 0 ? json_null() : json_integer(wall_ms);
}
