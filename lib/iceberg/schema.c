#include "lib/iceberg/schema.h"

#include <stdlib.h>

#include "lib/iceberg/schema_index.h"
#include "lib/proto/proto.h"

/* A copy whose fields and identifier ids can be changed. It shares the texts. */
static ApiSchema *editable(arena *memory, const ApiSchema *schema) {
    ApiSchema *copy = ARENA_NEW(memory, ApiSchema);
    *copy = *schema;
    ApiSchemaField *fields = ARENA_ARRAY(memory, ApiSchemaField, schema->n_fields);
    copy->fields = ARENA_ARRAY(memory, ApiSchemaField *, schema->n_fields);
    for (size_t i = 0; i < schema->n_fields; i++) {
        fields[i] = *schema->fields[i];
        copy->fields[i] = &fields[i];
    }
    copy->identifier_field_ids = ARENA_ARRAY(memory, int32_t, schema->n_identifier_field_ids);
    for (size_t i = 0; i < schema->n_identifier_field_ids; i++) {
        copy->identifier_field_ids[i] = schema->identifier_field_ids[i];
    }
    return copy;
}

static int ascending(const void *left, const void *right) {
    int32_t first = *(const int32_t *)left;
    int32_t second = *(const int32_t *)right;
    return (first > second) - (first < second);
}

static void sort_identifiers(ApiSchema *schema) {
    int32_t *ids = schema->identifier_field_ids;
    qsort(ids, schema->n_identifier_field_ids, sizeof *ids, ascending);
    size_t kept = 0;
    for (size_t i = 0; i < schema->n_identifier_field_ids; i++) {
        if (kept == 0 || ids[i] != ids[kept - 1]) {
            ids[kept++] = ids[i];
        }
    }
    schema->n_identifier_field_ids = kept;
}

static status canonicalize_field(arena *memory, ApiSchemaField *field) {
    column_type type;
    REQUIRE(field->id >= 0, INVALID_ARGUMENT, "its id is negative: %d", field->id);
    TRY(type_parse(memory, field->type, &type));
    REQUIRE(type.kind != TYPE_UNKNOWN || !field->required, INVALID_ARGUMENT,
            "Cannot create required field with unknown type");
    field->type = type.text;
    TRY(type_check_default(memory, type, field->initial_default, &field->initial_default));
    return type_check_default(memory, type, field->write_default, &field->write_default);
}

/* JSON has no place for more than the id, the type and, but for a key, `required`. */
static status canonicalize_part(const column *part, ApiSchemaField *field) {
    REQUIRE(text_is_empty(field->doc) && text_is_empty(field->initial_default) &&
                text_is_empty(field->write_default),
            INVALID_ARGUMENT, "Invalid field '%s': a part of a list or map has no doc or default",
            part->full_name);
    if (part->parent->kind == TYPE_MAP && part == part->parent + 1) {
        REQUIRE(part->kind != TYPE_UNKNOWN, INVALID_ARGUMENT,
                "Cannot create required field with unknown type: %s", part->full_name);
        field->required = true;
    }
    return OK;
}

static const char *identifier_fault(const column *at) {
    if (!type_is_primitive(at->kind)) {
        return "not a primitive type field";
    }
    if (!at->field->required) {
        return "not a required field";
    }
    if (at->kind == TYPE_FLOAT || at->kind == TYPE_DOUBLE) {
        return "must not be float or double field";
    }
    for (at = at->parent; at != NULL; at = at->parent) {
        if (at->kind != TYPE_STRUCT || !at->field->required) {
            return "must not be nested in a list, a map or an optional struct";
        }
    }
    return NULL;
}

static status check_identifier(const schema_index *index, int32_t id) {
    const column *found = schema_find_id(index, id);
    REQUIRE(found != NULL, INVALID_ARGUMENT,
            "Cannot add fieldId %d as an identifier field: field does not exist", id);
    const char *fault = identifier_fault(found);
    REQUIRE(fault == NULL, INVALID_ARGUMENT, "Cannot add field %s as an identifier field: %s",
            found->full_name, fault);
    return OK;
}

static status canonicalize(arena *memory, ApiSchema *schema) {
    for (size_t i = 0; i < schema->n_fields; i++) {
        ApiSchemaField *field = schema->fields[i];
        TRY(status_wrap(canonicalize_field(memory, field), "Invalid field '%s'", field->name));
    }
    SCOPED(arena_release) arena scratch = {0};
    schema_index index;
    TRY(schema_index_build(&scratch, schema, &index));
    for (size_t i = 0; i < index.count; i++) {
        const column *at = &index.columns[i];
        if (at->parent != NULL && at->parent->kind != TYPE_STRUCT) {
            TRY(canonicalize_part(at, schema->fields[i]));
        }
    }
    sort_identifiers(schema);
    for (size_t i = 0; i < schema->n_identifier_field_ids; i++) {
        TRY(check_identifier(&index, schema->identifier_field_ids[i]));
    }
    return OK;
}

status schema_validate_numbered(arena *memory, const ApiSchema *schema, ApiSchema **out) {
    *out = editable(memory, schema);
    return canonicalize(memory, *out);
}

status schema_validate(arena *memory, const ApiSchema *schema, ApiSchema **out) {
    *out = editable(memory, schema);
    if (schema_highest_field_id(schema) == 0) {
        for (size_t i = 0; i < schema->n_fields; i++) {
            ApiSchemaField *field = (*out)->fields[i];
            field->id = field->id == 0 ? (int32_t)i + 1 : field->id;
        }
    }
    return canonicalize(memory, *out);
}

int32_t schema_highest_field_id(const ApiSchema *schema) {
    int32_t highest = 0;
    for (size_t i = 0; i < schema->n_fields; i++) {
        highest = MAX(highest, schema->fields[i]->id);
    }
    return highest;
}

status schema_check_format(const ApiSchema *schema, int32_t format_version) {
    for (size_t i = 0; i < schema->n_fields; i++) {
        const ApiSchemaField *field = schema->fields[i];
        int32_t least = type_least_format_version(type_kind_of(field->type));
        REQUIRE(format_version >= least, INVALID_ARGUMENT,
                "Invalid schema for v%d:\n- Invalid type for %s: %s is not supported until v%d",
                format_version, field->name, field->type, least);
        REQUIRE(format_version >= 3 || text_is_empty(field->initial_default), INVALID_ARGUMENT,
                "Invalid schema for v%d:\n- Invalid initial default for %s: non-null default (%s) "
                "is not supported until v3",
                format_version, field->name, field->initial_default);
    }
    return OK;
}

ApiSchema *schema_with_fresh_ids(arena *memory, const ApiSchema *schema) {
    SCOPED(arena_release) arena scratch = {0};
    schema_index index;
    ASSERT(!failed(schema_index_build(&scratch, schema, &index)));
    const column *columns = index.columns;
    ApiSchema *fresh = editable(memory, schema);
    int32_t last_id = 0;
    for (const column *top = columns; top < columns + index.count; top = top->end) {
        fresh->fields[top - columns]->id = ++last_id;
    }
    /* Visiting holders depth first numbers each one's parts before anything inside them. */
    for (size_t i = 0; i < index.count; i++) {
        for (const column *part = &columns[i + 1]; part < columns[i].end; part = part->end) {
            fresh->fields[part - columns]->id = ++last_id;
            fresh->fields[part - columns]->parent_id = fresh->fields[i]->id;
        }
    }
    for (size_t i = 0; i < fresh->n_identifier_field_ids; i++) {
        const column *old = schema_find_id(&index, fresh->identifier_field_ids[i]);
        fresh->identifier_field_ids[i] = fresh->fields[old - columns]->id;
    }
    sort_identifiers(fresh);
    return fresh;
}
