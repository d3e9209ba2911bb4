#include "lib/iceberg/schema_index.h"

#include <stdlib.h>

/* A long name is repeated in the full name of everything below it. */
#define FULL_NAMES_BYTES_MAX (64 * MIB)

static bool is_only_part(const column *holder, const column *part, const char *name) {
    return part < holder->end && text_equal(part->field->name, name) && part->end == holder->end;
}

static status close_column(column *open, const column *end) {
    open->end = end;
    const column *first = open + 1;
    REQUIRE(open->kind != TYPE_LIST || is_only_part(open, first, "element"), INVALID_ARGUMENT,
            "Invalid schema: the list '%s' must have one part, named 'element'", open->field->name);
    REQUIRE(open->kind != TYPE_MAP || (first < end && text_equal(first->field->name, "key") &&
                                       is_only_part(open, first->end, "value")),
            INVALID_ARGUMENT,
            "Invalid schema: the map '%s' must have two parts, 'key' then 'value'",
            open->field->name);
    return OK;
}

status schema_columns(arena *memory, const ApiSchema *schema, column **out) {
    REQUIRE(schema->n_fields <= SCHEMA_FIELDS_MAX, LIMIT_EXCEEDED,
            "The schema has %zu fields, and the limit is %d", schema->n_fields, SCHEMA_FIELDS_MAX);
    column *columns = ARENA_ARRAY(memory, column, schema->n_fields);
    column *open[SCHEMA_DEPTH_MAX];
    size_t depth = 0;
    for (size_t i = 0; i < schema->n_fields; i++) {
        const ApiSchemaField *field = schema->fields[i];
        while (depth > 0 && schema_id_as_parent(open[depth - 1]->field->id) != field->parent_id) {
            TRY(close_column(open[--depth], &columns[i]));
        }
        column *parent = depth > 0 ? open[depth - 1] : NULL;
        REQUIRE(
            parent == NULL ? field->parent_id == 0 : type_is_nested(parent->kind), INVALID_ARGUMENT,
            "Invalid schema: field '%s' has parent_id %d, but does not follow a struct, list or "
            "map with that id",
            field->name, field->parent_id);
        REQUIRE(depth < SCHEMA_DEPTH_MAX, LIMIT_EXCEEDED,
                "The schema is nested deeper than the limit of %d levels", SCHEMA_DEPTH_MAX);
        columns[i] = (column){.field = field, .kind = type_kind_of(field->type), .parent = parent};
        open[depth++] = &columns[i];
    }
    while (depth > 0) {
        TRY(close_column(open[--depth], columns + schema->n_fields));
    }
    *out = columns;
    return OK;
}

static int by_id(const void *left, const void *right) {
    int32_t first = (*(const column *const *)left)->field->id;
    int32_t second = (*(const column *const *)right)->field->id;
    return (first > second) - (first < second);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(const column *const *)left)->full_name,
                  (*(const column *const *)right)->full_name);
}

static const column **sorted(arena *memory, const column *columns, size_t count,
                             int (*compare)(const void *, const void *)) {
    const column **order = ARENA_ARRAY(memory, const column *, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = &columns[i];
    }
    qsort(order, count, sizeof(const column *), compare);
    return order;
}

static status name_columns(arena *memory, column *columns, size_t count) {
    size_t bytes = 0;
    for (column *at = columns; at < columns + count; at++) {
        at->full_name = at->parent == NULL
                            ? at->field->name
                            : arena_printf(memory, "%s.%s", at->parent->full_name, at->field->name);
        bytes += strlen(at->full_name);
        REQUIRE(bytes <= FULL_NAMES_BYTES_MAX, LIMIT_EXCEEDED,
                "The schema's dotted column names exceed the limit of %zu MiB",
                FULL_NAMES_BYTES_MAX / MIB);
    }
    return OK;
}

status schema_index_build(arena *memory, const ApiSchema *schema, schema_index *out) {
    column *columns = NULL;
    size_t count = schema->n_fields;
    TRY(schema_columns(memory, schema, &columns));
    TRY(name_columns(memory, columns, count));
    *out = (schema_index){columns, sorted(memory, columns, count, by_id),
                          sorted(memory, columns, count, by_name), count};
    for (size_t i = 1; i < count; i++) {
        const column **ids = &out->by_id[i - 1];
        const column **names = &out->by_name[i - 1];
        REQUIRE(by_id(ids, ids + 1) != 0, INVALID_ARGUMENT,
                "Invalid schema: multiple fields for id %d: %s and %s", ids[0]->field->id,
                ids[0]->full_name, ids[1]->full_name);
        REQUIRE(by_name(names, names + 1) != 0, INVALID_ARGUMENT,
                "Invalid schema: multiple fields for name %s: %d and %d", names[0]->full_name,
                names[0]->field->id, names[1]->field->id);
    }
    return OK;
}

static const column *search(const column *wanted, const column **order, size_t count,
                            int (*compare)(const void *, const void *)) {
    const column **found = bsearch(&wanted, order, count, sizeof(const column *), compare);
    return found == NULL ? NULL : *found;
}

const column *schema_find_id(const schema_index *index, int32_t id) {
    return search(&(column){.field = &(ApiSchemaField){.id = id}}, index->by_id, index->count,
                  by_id);
}

const column *schema_find_name(const schema_index *index, const char *full_name) {
    return search(&(column){.full_name = full_name}, index->by_name, index->count, by_name);
}
