#include "lib/iceberg/table/partitioning.h"

#include "lib/iceberg/table.h"

#include <strings.h>

#include "lib/base/properties.h"
#include "lib/iceberg/table/state.h"
#include "lib/proto/proto.h"

#define BIT(kind) (1U << TYPE_##kind)
#define TIMESTAMPS (BIT(TIMESTAMP) | BIT(TIMESTAMPTZ) | BIT(TIMESTAMP_NS) | BIT(TIMESTAMPTZ_NS))
#define TRUNCATABLE (BIT(INT) | BIT(LONG) | BIT(DECIMAL) | BIT(STRING) | BIT(BINARY))

typedef struct {
    const char *name;
    bool has_width;
    uint32_t source_types;
} transform;

static const transform transforms[] = {
    {"identity", false, ~(BIT(GEOMETRY) | BIT(GEOGRAPHY))},
    {"bucket", true, TRUNCATABLE | TIMESTAMPS | BIT(DATE) | BIT(TIME) | BIT(UUID) | BIT(FIXED)},
    {"truncate", true, TRUNCATABLE},
    {"year", false, TIMESTAMPS | BIT(DATE)},
    {"month", false, TIMESTAMPS | BIT(DATE)},
    {"day", false, TIMESTAMPS | BIT(DATE)},
    {"hour", false, TIMESTAMPS},
    {"void", false, UINT32_MAX},
};

static const transform *find_transform(const char *text) {
    for (const transform *known = transforms; known < transforms + COUNT_OF(transforms); known++) {
        size_t length = strlen(known->name);
        if (strncasecmp(text, known->name, length) == 0 &&
            text[length] == (known->has_width ? '[' : '\0')) {
            return known;
        }
    }
    return NULL;
}

bool transform_is_known(const char *text) {
    return find_transform(text) != NULL;
}

status transform_canonical(arena *memory, const char *text, const char **out) {
    text = text_trim(memory, text);
    REQUIRE(!text_is_empty(text), INVALID_ARGUMENT, "A transform is empty");
    const transform *known = find_transform(text);
    if (known == NULL || !known->has_width) {
        *out = known == NULL ? text : known->name;
        return OK;
    }
    char *digits = arena_text(memory, text + strlen(known->name) + 1);
    char *bracket = strchrnul(digits, ']');
    bool is_closed = text_equal(bracket, "]");
    *bracket = '\0';
    int64_t width = 0;
    REQUIRE(is_closed && text_to_int64(digits, &width) && width > 0 && width <= INT32_MAX,
            INVALID_ARGUMENT, "Invalid transform '%s': expected %s[N], with N > 0", text,
            known->name);
    *out = arena_printf(memory, "%s[%" PRId64 "]", known->name, width);
    return OK;
}

static status check_field_count(size_t count, const char *noun) {
    REQUIRE(count <= PARTITIONING_FIELDS_MAX, LIMIT_EXCEEDED,
            "The %s has %zu fields, and the limit is %d", noun, count, PARTITIONING_FIELDS_MAX);
    return OK;
}

status spec_canonical(arena *memory, const ApiPartitionSpec *spec, ApiPartitionSpec **out) {
    *out = spec == NULL ? PROTO_NEW(memory, ApiPartitionSpec) : proto_copy(memory, &spec->base);
    TRY(check_field_count((*out)->n_fields, "partition spec"));
    for (size_t i = 0; i < (*out)->n_fields; i++) {
        ApiPartitionField *field = (*out)->fields[i];
        TRY(transform_canonical(memory, field->transform, &field->transform));
    }
    return OK;
}

static status canonicalize_sort_field(arena *memory, ApiSortField *field) {
    REQUIRE((unsigned)field->direction <= API_SORT_DIRECTION__SORT_DIRECTION_DESCENDING &&
                (unsigned)field->null_order <= API_NULL_ORDER__NULL_ORDER_LAST,
            INVALID_ARGUMENT, "A sort field has an unknown direction or null order");
    bool descends = field->direction == API_SORT_DIRECTION__SORT_DIRECTION_DESCENDING;
    if (!descends) {
        field->direction = API_SORT_DIRECTION__SORT_DIRECTION_ASCENDING;
    }
    if (field->null_order == API_NULL_ORDER__NULL_ORDER_UNSPECIFIED) {
        field->null_order =
            descends ? API_NULL_ORDER__NULL_ORDER_LAST : API_NULL_ORDER__NULL_ORDER_FIRST;
    }
    return transform_canonical(
        memory, text_is_empty(field->transform) ? "identity" : field->transform, &field->transform);
}

status order_canonical(arena *memory, const ApiSortOrder *order, ApiSortOrder **out) {
    *out = order == NULL ? PROTO_NEW(memory, ApiSortOrder) : proto_copy(memory, &order->base);
    TRY(check_field_count((*out)->n_fields, "sort order"));
    for (size_t i = 0; i < (*out)->n_fields; i++) {
        TRY(canonicalize_sort_field(memory, (*out)->fields[i]));
    }
    return OK;
}

status spec_check_names(const ApiPartitionSpec *spec, const schema_index *schema) {
    SCOPED(arena_release) arena scratch = {0};
    json_t *seen = json_hold(&scratch, json_object());
    for (size_t i = 0; i < spec->n_fields; i++) {
        const ApiPartitionField *field = spec->fields[i];
        const column *source = schema_find_id(schema, field->source_id);
        const column *namesake = schema_find_name(schema, field->name);
        REQUIRE(source == NULL || namesake == NULL || namesake == source, INVALID_ARGUMENT,
                "Cannot create identity partition sourced from different field in schema: %s",
                field->name);
        REQUIRE(!text_is_empty(field->name), INVALID_ARGUMENT, "Cannot use empty partition name");
        REQUIRE(json_object_get(seen, field->name) == NULL, INVALID_ARGUMENT,
                "Cannot use partition name more than once: %s", field->name);
        json_object_set_new_nocheck(seen, field->name, json_true());
    }
    return OK;
}

static status check_transform(const column *source, const char *transform_text) {
    const transform *known = find_transform(transform_text);
    REQUIRE(known == NULL || (known->source_types & (1U << source->kind)) != 0, INVALID_ARGUMENT,
            "Invalid source type %s for transform: %s", source->field->type, transform_text);
    return OK;
}

status spec_check_readable(const ApiPartitionSpec *spec, const schema_index *schema) {
    for (size_t i = 0; i < spec->n_fields; i++) {
        const column *source = schema_find_id(schema, spec->fields[i]->source_id);
        TRY(source == NULL ? OK : check_transform(source, spec->fields[i]->transform));
    }
    return spec_check_names(spec, schema);
}

static status check_source(const column *source, int32_t source_id, const char *transform_text,
                           const char *use) {
    REQUIRE(source != NULL, INVALID_ARGUMENT, "Cannot find source column for %s field: %s(%d)", use,
            transform_text, source_id);
    REQUIRE(type_is_primitive(source->kind), INVALID_ARGUMENT,
            "Cannot %s by non-primitive source field: %s", use, source->full_name);
    return check_transform(source, transform_text);
}

status spec_check(const ApiPartitionSpec *spec, const schema_index *schema) {
    TRY(spec_check_names(spec, schema));
    for (size_t i = 0; i < spec->n_fields; i++) {
        const ApiPartitionField *field = spec->fields[i];
        /* Format 1 keeps a dropped field this way, perhaps after its column is gone. */
        if (text_equal(field->transform, "void")) {
            continue;
        }
        const column *source = schema_find_id(schema, field->source_id);
        TRY(check_source(source, field->source_id, field->transform, "partition"));
        for (const column *holder = source->parent; holder != NULL; holder = holder->parent) {
            REQUIRE(holder->kind == TYPE_STRUCT, INVALID_ARGUMENT,
                    "Invalid partition field parent: %s is a %s", holder->full_name,
                    holder->field->type);
        }
    }
    return OK;
}

status order_check(const ApiSortOrder *order, const schema_index *schema) {
    for (size_t i = 0; i < order->n_fields; i++) {
        const ApiSortField *field = order->fields[i];
        TRY(check_source(schema_find_id(schema, field->source_id), field->source_id,
                         field->transform, "sort"));
    }
    return OK;
}

int32_t spec_last_field_id(const ApiPartitionSpec *spec) {
    int32_t last = PARTITION_ID_FIRST - 1;
    for (size_t i = 0; i < spec->n_fields; i++) {
        last = MAX(last, spec->fields[i]->field_id);
    }
    return last;
}

static status renumber_source(const schema_index *old, const ApiSchema *fresh, int32_t *source_id) {
    const column *source = schema_find_id(old, *source_id);
    REQUIRE(source != NULL, INVALID_ARGUMENT, "Cannot find source column: %d", *source_id);
    *source_id = fresh->fields[source - old->columns]->id;
    return OK;
}

status definition_with_fresh_ids(arena *memory, const ApiTableDefinition *given,
                                 const ApiSchema *validated, ApiTableDefinition **out) {
    SCOPED(arena_release) arena scratch = {0};
    ApiTableDefinition *fresh = ARENA_NEW(memory, ApiTableDefinition);
    *fresh = *given;
    schema_index old;
    TRY(schema_index_build(&scratch, validated, &old));
    TRY(spec_canonical(memory, given->partition_spec, &fresh->partition_spec));
    TRY(order_canonical(memory, given->sort_order, &fresh->sort_order));
    TRY(spec_check(fresh->partition_spec, &old));
    TRY(order_check(fresh->sort_order, &old));

    fresh->schema = schema_with_fresh_ids(memory, validated);
    for (size_t i = 0; i < fresh->partition_spec->n_fields; i++) {
        ApiPartitionField *field = fresh->partition_spec->fields[i];
        field->field_id = PARTITION_ID_FIRST + (int32_t)i;
        TRY(renumber_source(&old, fresh->schema, &field->source_id));
    }
    for (size_t i = 0; i < fresh->sort_order->n_fields; i++) {
        TRY(renumber_source(&old, fresh->schema, &fresh->sort_order->fields[i]->source_id));
    }
    *out = fresh;
    return OK;
}
