/* Tables are read-only here: Iceberg's metadata, in Gravitino's terms. */
#include <stdlib.h>

#include "services/catalog/gravitino_rest/handlers.h"

static const char *text_of(const json_t *object, const char *member) {
    return json_string_value(json_object_get(object, member));
}

static bool is_optional(const json_t *object, const char *required_member) {
    return !json_is_true(json_object_get(object, required_member));
}

static json_t *primitive_to_json(const char *type) {
    static const property renamed[] = {
        {"int", "integer"},
        {"time", "time(6)"},
        {"timestamp", "timestamp(6)"},
        {"timestamptz", "timestamp_tz(6)"},
        {"timestamp_ns", "timestamp(9)"},
        {"timestamptz_ns", "timestamp_tz(9)"},
        {"unknown", "null"},
    };
    for (size_t i = 0; i < COUNT_OF(renamed); i++) {
        if (text_equal(renamed[i].key, type)) {
            return json_string(renamed[i].value);
        }
    }
    if (text_starts_with(type, "fixed[")) {
        return json_sprintf("fixed(%ld)", strtol(type + strlen("fixed["), NULL, 10));
    }
    if (text_starts_with(type, "decimal(")) {
        return json_sprintf("decimal(%ld,%ld)", strtol(type + strlen("decimal("), NULL, 10),
                            strtol(strchr(type, ',') + 1, NULL, 10));
    }
    return text_starts_with(type, "geo") || text_equal(type, "variant")
               ? json_pack("{ss ss}", "type", "external", "catalogString", type)
               : json_string(type);
}

static json_t *fields_to_json(const json_t *holder);

static json_t *type_to_json(const json_t *type) {
    if (json_is_string(type)) {
        return primitive_to_json(json_string_value(type));
    }
    const char *kind = text_of(type, "type");
    if (text_equal(kind, "list")) {
        return json_pack("{ss so sb}", "type", kind, "elementType",
                         type_to_json(json_object_get(type, "element")), "containsNull",
                         is_optional(type, "element-required"));
    }
    if (text_equal(kind, "map")) {
        return json_pack("{ss so so sb}", "type", kind, "keyType",
                         type_to_json(json_object_get(type, "key")), "valueType",
                         type_to_json(json_object_get(type, "value")), "valueContainsNull",
                         is_optional(type, "value-required"));
    }
    return json_pack("{ss so}", "type", kind, "fields", fields_to_json(type));
}

static json_t *fields_to_json(const json_t *holder) {
    const json_t *fields = json_object_get(holder, "fields");
    json_t *all = json_array();
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        json_array_append_new(all, json_pack("{ss so ss* sb}", "name", text_of(field, "name"),
                                             "type", type_to_json(json_object_get(field, "type")),
                                             "comment", text_of(field, "doc"), "nullable",
                                             is_optional(field, "required")));
    }
    return all;
}

/* The names that lead to a field, or NULL if the struct does not have it. */
static json_t *path_to(const json_t *holder, const json_t *id) {
    const json_t *fields = json_object_get(holder, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        json_t *path = json_equal(json_object_get(field, "id"), id)
                           ? json_array()
                           : path_to(json_object_get(field, "type"), id);
        if (path != NULL) {
            json_array_insert(path, 0, json_object_get(field, "name"));
            return path;
        }
    }
    return NULL;
}

typedef struct {
    const char *name;
    long argument; /* Of `bucket[16]`, or 0. */
    json_t *source;
} transform;

/* False if it no longer applies to a column. */
static bool read_transform(arena *memory, const json_t *schema, const json_t *field,
                           transform *out) {
    const char *text = text_of(field, "transform");
    size_t length = strcspn(text, "[");
    *out = (transform){arena_printf(memory, "%.*s", (int)length, text),
                       text[length] == '[' ? strtol(text + length + 1, NULL, 10) : 0,
                       path_to(schema, json_object_get(field, "source-id"))};
    return out->source != NULL && json_hold(memory, out->source) != NULL &&
           !text_equal(text, "void");
}

static json_t *partitioning_to_json(transform by) {
    if (text_equal(by.name, "bucket")) {
        return json_pack("{ss sI s[O]}", "strategy", by.name, "numBuckets", (json_int_t)by.argument,
                         "fieldNames", by.source);
    }
    return json_pack("{ss so* sO}", "strategy", by.name, "width",
                     by.argument == 0 ? NULL : json_integer(by.argument), "fieldName", by.source);
}

static json_t *sort_term_to_json(transform by) {
    json_t *column = json_pack("{ss sO}", "type", "field", "fieldName", by.source);
    if (text_equal(by.name, "identity")) {
        return column;
    }
    json_t *argument = by.argument == 0
                           ? NULL
                           : json_pack("{ss ss so}", "type", "literal", "dataType", "integer",
                                       "value", json_sprintf("%ld", by.argument));
    return json_pack("{ss ss s[o* o]}", "type", "function", "funcName", by.name, "funcArgs",
                     argument, column);
}

/* The member of the list whose `id_member` is the metadata's `chosen_member`. */
static const json_t *current_of(const json_t *metadata, const char *list_member,
                                const char *id_member, const char *chosen_member) {
    const json_t *all = json_object_get(metadata, list_member);
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (json_equal(json_object_get(json_array_get(all, i), id_member),
                       json_object_get(metadata, chosen_member))) {
            return json_array_get(all, i);
        }
    }
    return NULL;
}

static json_t *layout_to_json(arena *memory, const json_t *metadata) {
    const json_t *schema = current_of(metadata, "schemas", "schema-id", "current-schema-id");
    const json_t *spec = json_object_get(
        current_of(metadata, "partition-specs", "spec-id", "default-spec-id"), "fields");
    const json_t *order = json_object_get(
        current_of(metadata, "sort-orders", "order-id", "default-sort-order-id"), "fields");
    transform by;
    json_t *partitioning = json_array();
    for (size_t i = 0; i < json_array_size(spec); i++) {
        if (read_transform(memory, schema, json_array_get(spec, i), &by)) {
            json_array_append_new(partitioning, partitioning_to_json(by));
        }
    }
    json_t *sorting = json_array();
    for (size_t i = 0; i < json_array_size(order); i++) {
        const json_t *field = json_array_get(order, i);
        if (read_transform(memory, schema, field, &by)) {
            bool nulls_first = text_equal(text_of(field, "null-order"), "nulls-first");
            json_array_append_new(sorting, json_pack("{so ss ss}", "sortTerm",
                                                     sort_term_to_json(by), "direction",
                                                     text_of(field, "direction"), "nullOrdering",
                                                     nulls_first ? "nulls_first" : "nulls_last"));
        }
    }
    return json_pack("{so so so s[] s{ss si s[]}}", "columns", fields_to_json(schema),
                     "partitioning", partitioning, "sortOrders", sorting, "indexes", "distribution",
                     "strategy", "none", "number", 0, "funcArgs");
}

status gravitino_list_tables(gravitino *self) {
    name_page found;
    TRY(relation_list(self->core, self->catalog, RELATION_TABLE,
                      PROTO_TEXTS(self->name, namespace_), (page_request){0}, &found));
    reply_with_identifiers(self, found.names);
    return OK;
}

status gravitino_load_table(gravitino *self) {
    arena *memory = self->memory;
    loaded_relation loaded;
    TRY(relation_load(self->core, self->catalog, RELATION_TABLE, self->name,
                      (reply_needs){.metadata = true}, &loaded));
    SCOPED(buffer_release) buffer rendered = {0};
    json_t *metadata = NULL;
    properties all = {0};
    table_metadata_render(loaded.table, SNAPSHOTS_REFERENCED, &rendered);
    TRY(json_parse(memory, buffer_slice(&rendered), &metadata));
    TRY(json_optional_properties(memory, metadata, "properties", &all));
    all = properties_merge(
        memory, all,
        PROPERTIES(
            memory, {"location", text_of(metadata, "location")},
            {"format-version", json_text_of(memory, json_object_get(metadata, "format-version"))}));
    json_t *shown =
        object_to_json(self->name->name, properties_get(all, "comment"), all, loaded.audit);
    json_object_update_new(shown, layout_to_json(memory, metadata));
    reply_with(self, "table", shown);
    return OK;
}
