#include "cli/objects/columns.h"

#include "cli/assignments.h"
#include "cli/usage.h"
#include "lib/iceberg/table.h"
#include "lib/service/text_file.h"

static status read_column(const invocation *self, const char *word, ApiSchema *out) {
    arena *memory = self->memory;
    ApiSchemaField *field = PROTO_NEW(memory, ApiSchemaField);
    char *name = arena_text(memory, word);
    char *type = strchr(name, ':');
    *type++ = '\0';
    char *last = strrchr(type, ':');
    field->required = last != NULL && text_equal_ignoring_case(last, ":required");
    if (field->required) {
        *last = '\0';
    }
    column_type parsed;
    REQUIRE(type_kind_of(text_trim(memory, type)) != TYPE_INVALID, INVALID_ARGUMENT,
            "the column `%s`: `%s` is not one of Iceberg's types, such as boolean, int, long, "
            "double, decimal(9,2), date, timestamptz, string and binary",
            name, type);
    TRY(status_wrap(type_parse(memory, type, &parsed), "the column `%s`", name));
    REQUIRE(!type_is_nested(parsed.kind), INVALID_ARGUMENT,
            "the column `%s` is nested: give the schema as JSON, with --schema", name);
    field->id = (int32_t)out->n_fields + 1;
    field->name = name;
    field->type = parsed.text;
    PROTO_PUSH(memory, out, fields, field);
    return OK;
}

static status read_schema_file(arena *memory, const char *path, ApiSchema **out) {
    const char *text = NULL;
    json_t *json = NULL;
    TRY(text_file_read(memory, path, &text));
    TRY(json_parse(memory, slice_of_text(text), &json));
    return schema_from_json(memory, json, out);
}

status columns_read(const invocation *self, size_t first, ApiSchema **schema, properties *typed) {
    arena *memory = self->memory;
    *schema = PROTO_NEW(memory, ApiSchema);
    text_list assignments = {0};
    for (size_t i = first; i < self->operands.count; i++) {
        const char *word = self->operands.items[i];
        char separator = word[strcspn(word, ":=@")];
        if (separator == '\0') {
            usage_exit(self->command,
                       "`%s` is neither a column, NAME:TYPE, nor a property, KEY=VALUE", word);
        }
        if (separator == ':') {
            usage_check(self->command, read_column(self, word, *schema));
        } else {
            ARENA_PUSH(memory, assignments.items, assignments.count, word);
        }
    }
    const char *path = options_of(self)->schema_file;
    if ((path == NULL) == ((*schema)->n_fields == 0)) {
        usage_exit(self->command, "give either columns, such as id:long, or --schema");
    }
    TRY(path == NULL ? OK : status_wrap(read_schema_file(memory, path, schema), "--schema"));
    return remote_read_properties(self, assignments, typed);
}

static status read_partition_field(arena *memory, const schema_index *index, const char *typed,
                                   ApiPartitionField *out) {
    const char *name = typed;
    size_t before = strcspn(typed, "(");
    out->transform = "identity";
    if (typed[before] == '(' && text_ends_with(typed, ")")) {
        out->transform = text_trim(memory, arena_printf(memory, "%.*s", (int)before, typed));
        name = text_trim(memory, arena_printf(memory, "%.*s", (int)(strlen(typed) - before - 2),
                                              typed + before + 1));
    }
    const column *source = schema_find_name(index, name);
    /* The catalog would keep an unknown transform, as Iceberg asks, and no engine could write. */
    REQUIRE(
        source != NULL && transform_is_known(out->transform), INVALID_ARGUMENT,
        "--partition-by: `%s` is not COLUMN or TRANSFORM(COLUMN) for one of the table's columns. "
        "The transforms are year, month, day, hour, bucket[N] and truncate[W]",
        typed);
    out->source_id = source->field->id;
    out->name = text_equal_ignoring_case(out->transform, "identity")
                    ? name
                    : arena_printf(memory, "%s_%.*s", name, (int)strcspn(out->transform, "["),
                                   out->transform);
    return OK;
}

status columns_read_partitioning(const invocation *self, const ApiSchema *schema,
                                 ApiPartitionSpec **out) {
    arena *memory = self->memory;
    const char *typed = options_of(self)->partition_by;
    text_list fields = text_split_list(memory, typed == NULL ? "" : typed);
    schema_index index;
    TRY(schema_index_build(memory, schema, &index));
    *out = PROTO_NEW(memory, ApiPartitionSpec);
    for (size_t i = 0; i < fields.count; i++) {
        PROTO_PUSH(memory, *out, fields, PROTO_NEW(memory, ApiPartitionField));
        usage_check(self->command,
                    read_partition_field(memory, &index, fields.items[i], (*out)->fields[i]));
    }
    return OK;
}

status columns_find_schema(ApiSchema *const *schemas, size_t count, int32_t id,
                           const ApiSchema **out) {
    for (size_t i = 0; i < count; i++) {
        if (schemas[i]->schema_id == id) {
            *out = schemas[i];
            return OK;
        }
    }
    return FAIL(INTERNAL, "the reply lacks the current schema");
}

json_t *columns_to_json(const schema_index *index) {
    json_t *all = json_array();
    for (size_t i = 0; i < index->count; i++) {
        const ApiSchemaField *field = index->columns[i].field;
        json_array_append_new(all, json_pack("{si ss ss sb ss}", "id", field->id, "name",
                                             index->columns[i].full_name, "type", field->type,
                                             "required", field->required, "doc", field->doc));
    }
    return all;
}

const char *columns_spell_transform(arena *memory, const schema_index *index, int32_t source_id,
                                    const char *transform) {
    const column *source = schema_find_id(index, source_id);
    const char *name = source == NULL ? text_from_int64(memory, source_id) : source->full_name;
    return text_is_empty(transform) || text_equal(transform, "identity")
               ? name
               : TEXT_CONCAT(memory, transform, "(", name, ")");
}
