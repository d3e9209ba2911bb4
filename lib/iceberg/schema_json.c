#include "lib/iceberg/schema_index.h"
#include "lib/proto/proto.h"

/* The members that describe a part of a list or map. */
typedef struct {
    type_kind holder;
    const char *name;
    const char *id_key;
    const char *required_key; /* NULL if it is always required. */
} part_keys;

static const part_keys parts[] = {
    {TYPE_LIST, "element", "element-id", "element-required"},
    {TYPE_MAP, "key", "key-id", NULL},
    {TYPE_MAP, "value", "value-id", "value-required"},
};

/* A field that has been met, and whose type is yet to be read. */
typedef struct {
    ApiSchemaField *field;
    const json_t *type;
} pending_field;

typedef struct {
    pending_field *items;
    size_t count;
} pending_fields;

static const char *default_text(arena *memory, const json_t *json, const char *key) {
    const json_t *value = json_member(json, key);
    return value == NULL ? "" : json_text_of(memory, value);
}

static status read_required(const json_t *json, const char *key, ApiSchemaField *field) {
    bool required = false;
    TRY(json_required_bool(json, key, &required));
    field->required = required;
    return OK;
}

static status read_struct_field(arena *memory, const json_t *json, ApiSchemaField *field) {
    TRY(json_required_text(json, "name", &field->name));
    TRY(json_required_int32(json, "id", &field->id));
    TRY(read_required(json, "required", field));
    field->initial_default = default_text(memory, json, "initial-default");
    field->write_default = default_text(memory, json, "write-default");
    return json_optional_text(json, "doc", &field->doc);
}

static status read_struct(arena *memory, const json_t *type, pending_fields *out) {
    json_t *fields = NULL;
    TRY(json_required_array(type, "fields", &fields));
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *json = json_array_get(fields, i);
        ApiSchemaField *field = PROTO_NEW(memory, ApiSchemaField);
        TRY(status_wrap(read_struct_field(memory, json, field), "fields[%zu]", i));
        ARENA_PUSH(memory, out->items, out->count,
                   (pending_field){field, json_member(json, "type")});
    }
    return OK;
}

static status read_parts(arena *memory, const json_t *type, type_kind kind, pending_fields *out) {
    for (const part_keys *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (part->holder != kind) {
            continue;
        }
        ApiSchemaField *field = PROTO_NEW(memory, ApiSchemaField);
        field->name = part->name;
        TRY(json_required_int32(type, part->id_key, &field->id));
        if (part->required_key != NULL) {
            TRY(read_required(type, part->required_key, field));
        }
        ARENA_PUSH(memory, out->items, out->count,
                   (pending_field){field, json_member(type, part->name)});
    }
    return OK;
}

/* Sets the field's type, and gives its parts if it has any. */
static status read_type(arena *memory, pending_field at, pending_fields *out) {
    if (json_is_string(at.type)) {
        at.field->type = json_string_value(at.type);
        REQUIRE(!type_is_nested(type_kind_of(at.field->type)), INVALID_ARGUMENT,
                "a %s type must be an object", at.field->type);
        return OK;
    }
    REQUIRE(at.type != NULL, INVALID_ARGUMENT, "Missing field 'type'");
    TRY(json_required_text(at.type, "type", &at.field->type));
    type_kind kind = type_kind_of(at.field->type);
    REQUIRE(type_is_nested(kind), INVALID_ARGUMENT,
            "a type that is an object must be a struct, list or map, not '%s'", at.field->type);
    return kind == TYPE_STRUCT ? read_struct(memory, at.type, out)
                               : read_parts(memory, at.type, kind, out);
}

/* Turns the pending fields, which are a stack, into a list that is depth first. */
static status read_fields(arena *memory, const json_t *json, ApiSchema *schema) {
    SCOPED(buffer_release) buffer stack = {0};
    pending_fields met = {0};
    int32_t parent_id = 0;
    TRY(read_struct(memory, json, &met));
    while (met.count > 0 || stack.size > 0) {
        while (met.count > 0) {
            met.items[--met.count].field->parent_id = parent_id;
            buffer_append(&stack, SLICE_OF(met.items[met.count]));
        }
        pending_field next;
        stack.size -= sizeof next;
        memcpy(&next, stack.data + stack.size, sizeof next);
        PROTO_PUSH(memory, schema, fields, next.field);
        TRY(status_wrap(read_type(memory, next, &met), "Invalid field '%s'", next.field->name));
        parent_id = schema_id_as_parent(next.field->id);
    }
    return OK;
}

static status read_schema(arena *memory, const json_t *json, ApiSchema *schema) {
    const char *type = NULL;
    TRY(json_required_text(json, "type", &type));
    REQUIRE(text_equal_ignoring_case(type, "struct"), INVALID_ARGUMENT, "not a struct type: %s",
            type);
    TRY(json_optional_int32(json, "schema-id", &schema->schema_id));
    if (json_member(json, "identifier-field-ids") != NULL) {
        TRY(json_required_int32s(memory, json, "identifier-field-ids",
                                 &schema->identifier_field_ids, &schema->n_identifier_field_ids));
    }
    return read_fields(memory, json, schema);
}

status schema_from_json(arena *memory, const json_t *json, ApiSchema **out) {
    ApiSchema *schema = PROTO_NEW(memory, ApiSchema);
    TRY(status_wrap(read_schema(memory, json, schema), "Cannot parse schema"));
    return schema_validate_numbered(memory, schema, out);
}

static const part_keys *keys_of(const column *at) {
    if (at->parent == NULL || at->parent->kind == TYPE_STRUCT) {
        return NULL;
    }
    return &parts[at->parent->kind == TYPE_LIST ? 0 : at == at->parent + 1 ? 1 : 2];
}

static void append_default(buffer *out, const char *key, const char *json) {
    if (!text_is_empty(json)) {
        json_append_key(out, key);
        buffer_append_text(out, json);
    }
}

/* Everything up to the column's first part. */
static void open_column(buffer *out, const column *at) {
    const ApiSchemaField *field = at->field;
    const part_keys *part = keys_of(at);
    if (part == NULL) {
        json_append_separator(out);
        buffer_append_byte(out, '{');
        json_append_int_member(out, "id", field->id);
        json_append_text_member(out, "name", field->name);
        json_append_bool_member(out, "required", field->required);
    } else {
        json_append_int_member(out, part->id_key, field->id);
    }
    json_append_key(out, part == NULL ? "type" : part->name);
    buffer_append_text(out, type_is_nested(at->kind) ? "{\"type\":" : "");
    json_append_text(out, field->type);
    buffer_append_text(out, at->kind == TYPE_STRUCT ? ",\"fields\":[" : "");
}

static void close_column(buffer *out, const column *at) {
    const ApiSchemaField *field = at->field;
    const part_keys *part = keys_of(at);
    if (type_is_nested(at->kind)) {
        buffer_append_text(out, at->kind == TYPE_STRUCT ? "]}" : "}");
    }
    if (part == NULL) {
        if (!text_is_empty(field->doc)) {
            json_append_text_member(out, "doc", field->doc);
        }
        append_default(out, "initial-default", field->initial_default);
        append_default(out, "write-default", field->write_default);
        buffer_append_byte(out, '}');
    } else if (part->required_key != NULL) {
        json_append_bool_member(out, part->required_key, field->required);
    }
}

void schema_append_json(buffer *out, const ApiSchema *schema) {
    SCOPED(arena_release) arena scratch = {0};
    column *columns = NULL;
    ASSERT(!failed(schema_columns(&scratch, schema, &columns)));
    buffer_append_text(out, "{\"type\":\"struct\"");
    json_append_int_member(out, "schema-id", schema->schema_id);
    if (schema->n_identifier_field_ids > 0) {
        json_append_key(out, "identifier-field-ids");
        json_append_int32s(out, schema->identifier_field_ids, schema->n_identifier_field_ids);
    }
    buffer_append_text(out, ",\"fields\":[");
    for (const column *at = columns; at < columns + schema->n_fields; at++) {
        open_column(out, at);
        for (const column *done = at; done != NULL && done->end == at + 1; done = done->parent) {
            close_column(out, done);
        }
    }
    buffer_append_text(out, "]}");
}
