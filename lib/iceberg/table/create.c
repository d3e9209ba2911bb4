/* A new table is the updates that would build it from nothing, once its ids are fresh. */
#include "lib/iceberg/table/partitioning.h"
#include "lib/iceberg/table/state.h"
#include "lib/proto/proto.h"

#define METRICS_COLUMN_PREFIX "write.metadata.metrics.column."

#define UPDATE(name, ...)                                                           \
    (&(ApiTableUpdate){.base = PROTOBUF_C_MESSAGE_INIT(&ApiTableUpdate_descriptor), \
                       .update_case = API_TABLE_UPDATE__UPDATE_##name,              \
                       __VA_ARGS__})

/* Engines show these as properties, and send them back when they copy a table. */
static const property reserved[] = {
    {"current-schema", NULL},
    {"current-snapshot-id", NULL},
    {"current-snapshot-summary", NULL},
    {"current-snapshot-timestamp-ms", NULL},
    {"default-partition-spec", NULL},
    {"default-sort-order", NULL},
    {"format-version", NULL},
    {"snapshot-count", NULL},
    {"uuid", NULL},
};

static const char *const counts[] = {
    "commit.retry.num-retries",
    "commit.retry.min-wait-ms",
    "commit.retry.max-wait-ms",
    "commit.retry.total-timeout-ms",
};

/* Leaves `*out` as it was if the key is absent. */
static status read_count(properties given, const char *key, int32_t *out) {
    const char *text = properties_get(given, key);
    int64_t count = *out;
    REQUIRE(text == NULL || (text_to_int64(text, &count) && count <= INT32_MAX), INVALID_ARGUMENT,
            "Table property %s must have integer value", key);
    REQUIRE(count >= 0, INVALID_ARGUMENT, "Table property %s must have non negative integer value",
            key);
    *out = (int32_t)count;
    return OK;
}

/* A name inside a list or map has several spellings, so only its top-level column is looked for. */
static bool may_name_column(arena *scratch, const schema_index *schema, const char *name) {
    const column *top = schema_find_name(schema, text_split(scratch, name, '.').items[0]);
    return schema_find_name(schema, name) != NULL || (top != NULL && type_is_nested(top->kind));
}

static status check_properties(properties given, const ApiSchema *schema, int32_t format_version) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        TRY(read_count(given, counts[i], &(int32_t){0}));
    }
    REQUIRE(format_version >= 3 || (properties_get(given, "encryption.key-id") == NULL &&
                                    properties_get(given, "encryption.data-key-length") == NULL),
            INVALID_ARGUMENT, "Invalid properties for v%d: encryption needs format version 3",
            format_version);
    schema_index index;
    TRY(schema_index_build(&scratch, schema, &index));
    for (size_t i = 0; i < given.count; i++) {
        const char *key = given.items[i].key;
        if (text_starts_with(key, METRICS_COLUMN_PREFIX)) {
            const char *name = key + strlen(METRICS_COLUMN_PREFIX);
            REQUIRE(
                !text_is_empty(name) && may_name_column(&scratch, &index, name), INVALID_ARGUMENT,
                "Invalid metrics config, could not find column %s from table prop %s", name, key);
        }
    }
    return OK;
}

static properties persisted(arena *memory, properties given) {
    properties defaults = PROPERTIES(memory, {"write.parquet.compression-codec", "zstd"});
    return properties_merge(memory, properties_merge(memory, defaults, given),
                            properties_from(memory, reserved, COUNT_OF(reserved)));
}

status table_create(arena *memory, const ApiTableDefinition *wanted, const table_context *context,
                    const table_metadata **out) {
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(wanted->schema != NULL, INVALID_ARGUMENT, "A table needs a schema");
    ApiSchema *schema = NULL;
    ApiTableDefinition *fresh = NULL;
    properties given = PROTO_MAP(&scratch, wanted, properties);
    int32_t format_version = FORMAT_VERSION_DEFAULT;
    TRY(schema_validate(&scratch, wanted->schema, &schema));
    TRY(definition_with_fresh_ids(&scratch, wanted, schema, &fresh));
    TRY(read_count(given, "format-version", &format_version));
    TRY(check_properties(given, schema, format_version));

    ApiSetTableProperties values = API_SET_TABLE_PROPERTIES__INIT;
    PROTO_SET_MAP(&scratch, &values, updates, persisted(&scratch, given));
    ApiTableUpdate *updates[] = {
        UPDATE(UPGRADE_FORMAT_VERSION, .upgrade_format_version = format_version),
        UPDATE(ADD_SCHEMA, .add_schema = fresh->schema),
        UPDATE(ADD_SPEC, .add_spec = fresh->partition_spec),
        UPDATE(ADD_SORT_ORDER, .add_sort_order = fresh->sort_order),
        UPDATE(SET_DEFAULT_SORT_ORDER, .set_default_sort_order = -1),
        UPDATE(SET_PROPERTIES, .set_properties = &values),
    };
    table_context located = *context;
    if (!text_is_empty(wanted->location)) {
        located.default_location = wanted->location;
    }
    table_plan plan;
    TRY(table_update(&scratch, NULL, updates, COUNT_OF(updates), &located, &plan));
    *out = arena_hold(memory, shared_retain(plan.next));
    return OK;
}
