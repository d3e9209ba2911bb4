/* A view's metadata.json. https://iceberg.apache.org/view-spec/ */
#include <stdlib.h>

#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/schema.h"
#include "lib/iceberg/view.h"
#include "lib/iceberg/view_version.h"
#include "lib/proto/proto.h"

static const char *const VIEW_KEYS[] = {
    "view-uuid",          "format-version", "location",    "properties", "schemas",
    "current-version-id", "versions",       "version-log", NULL,
};
static const char *const LOG_KEYS[] = {"timestamp-ms", "version-id", NULL};

typedef status (*item_reader)(arena *memory, const json_t *item, ApiViewMetadata *view);

static status read_schema(arena *memory, const json_t *item, ApiViewMetadata *view) {
    ApiSchema *schema = NULL;
    TRY(schema_from_json(memory, item, &schema));
    PROTO_PUSH(memory, view, schemas, schema);
    return OK;
}

static status read_version(arena *memory, const json_t *item, ApiViewMetadata *view) {
    ApiViewVersion *version = NULL;
    TRY(view_version_from_json(memory, item, &version));
    PROTO_PUSH(memory, view, versions, version);
    return OK;
}

static status read_log_entry(arena *memory, const json_t *item, ApiViewMetadata *view) {
    ApiViewLogEntry *entry = PROTO_NEW(memory, ApiViewLogEntry);
    TRY(json_required_int64(item, "timestamp-ms", &entry->timestamp_ms));
    TRY(json_required_int32(item, "version-id", &entry->version_id));
    PROTO_PUSH(memory, view, version_log, entry);
    return metadata_other_members(memory, item, LOG_KEYS, &entry->other_json);
}

static status read_list(arena *memory, const json_t *json, const char *name, item_reader read_item,
                        ApiViewMetadata *view) {
    json_t *list = NULL;
    TRY(json_required_array(json, name, &list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(status_wrap(read_item(memory, json_array_get(list, i), view), "%s[%zu]", name, i));
    }
    return OK;
}

static int by_number(const void *left, const void *right) {
    int32_t first = *(const int32_t *)left;
    int32_t second = *(const int32_t *)right;
    return (first > second) - (first < second);
}

static status check_distinct(int32_t *ids, size_t count, const char *name) {
    qsort(ids, count, sizeof *ids, by_number);
    for (size_t i = 1; i < count; i++) {
        REQUIRE(ids[i] != ids[i - 1], INVALID_ARGUMENT, "%s %d appears twice", name, ids[i]);
    }
    return OK;
}

static status check_ids(arena *memory, const ApiViewMetadata *view) {
    const ApiViewVersion *current = NULL;
    int32_t *ids = ARENA_ARRAY(memory, int32_t, MAX(view->n_versions, view->n_schemas));
    for (size_t i = 0; i < view->n_versions; i++) {
        ids[i] = view->versions[i]->version_id;
        current = ids[i] == view->current_version_id ? view->versions[i] : current;
    }
    TRY(check_distinct(ids, view->n_versions, "version-id"));
    REQUIRE(current != NULL, INVALID_ARGUMENT, "current-version-id %d is not among the versions",
            view->current_version_id);

    bool has_schema = false;
    for (size_t i = 0; i < view->n_schemas; i++) {
        ids[i] = view->schemas[i]->schema_id;
        has_schema = has_schema || ids[i] == current->schema_id;
    }
    REQUIRE(has_schema, INVALID_ARGUMENT,
            "the current version's schema-id %d is not among the schemas", current->schema_id);
    return check_distinct(ids, view->n_schemas, "schema-id");
}

static status read_view(arena *memory, slice file, ApiViewMetadata *view) {
    json_t *json = NULL;
    TRY(metadata_file_read(memory, file, VIEW_METADATA_BYTES_MAX, &json));
    TRY(json_required_text(json, "view-uuid", &view->view_uuid));
    REQUIRE(uuid_parse(view->view_uuid, &(uuid){0}), INVALID_ARGUMENT,
            "view-uuid is not a UUID: %s", view->view_uuid);
    TRY(json_required_int32(json, "format-version", &view->format_version));
    REQUIRE(view->format_version == VIEW_FORMAT_VERSION, INVALID_ARGUMENT,
            "Unsupported format-version: %d", view->format_version);
    TRY(json_required_text(json, "location", &view->location));
    TRY(json_required_int32(json, "current-version-id", &view->current_version_id));
    properties settings = {0};
    TRY(json_optional_properties(memory, json, "properties", &settings));
    PROTO_SET_MAP(memory, view, properties, settings);
    TRY(read_list(memory, json, "schemas", read_schema, view));
    TRY(read_list(memory, json, "versions", read_version, view));
    TRY(read_list(memory, json, "version-log", read_log_entry, view));
    TRY(metadata_other_members(memory, json, VIEW_KEYS, &view->other_json));
    return check_ids(memory, view);
}

status view_metadata_parse(arena *memory, slice file, const ApiViewMetadata **out) {
    ApiViewMetadata *view = PROTO_NEW(memory, ApiViewMetadata);
    TRY(status_wrap(read_view(memory, file, view), "Invalid view metadata"));
    *out = view;
    return OK;
}

static void append_log(buffer *out, const ApiViewMetadata *view) {
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < view->n_version_log; i++) {
        json_append_separator(out);
        buffer_append_byte(out, '{');
        json_append_int_member(out, "timestamp-ms", view->version_log[i]->timestamp_ms);
        json_append_int_member(out, "version-id", view->version_log[i]->version_id);
        metadata_append_other_members(out, view->version_log[i]->other_json);
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

void view_metadata_render(const ApiViewMetadata *view, buffer *out) {
    SCOPED(arena_release) arena scratch = {0};
    buffer_append_byte(out, '{');
    json_append_text_member(out, "view-uuid", view->view_uuid);
    json_append_int_member(out, "format-version", view->format_version);
    json_append_text_member(out, "location", view->location);
    if (view->n_properties > 0) {
        json_append_key(out, "properties");
        json_append_properties(out, PROTO_MAP(&scratch, view, properties));
    }
    json_append_key(out, "schemas");
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < view->n_schemas; i++) {
        json_append_separator(out);
        schema_append_json(out, view->schemas[i]);
    }
    buffer_append_byte(out, ']');
    json_append_int_member(out, "current-version-id", view->current_version_id);
    json_append_key(out, "versions");
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < view->n_versions; i++) {
        json_append_separator(out);
        view_version_append_json(out, view->versions[i]);
    }
    buffer_append_byte(out, ']');
    json_append_key(out, "version-log");
    append_log(out, view);
    metadata_append_other_members(out, view->other_json);
    buffer_append_byte(out, '}');
}

const char *view_metadata_location(const ApiViewMetadata *view) {
    return view->location;
}

const char *view_metadata_property(const ApiViewMetadata *view, const char *key) {
    for (size_t i = 0; i < view->n_properties; i++) {
        if (text_equal(view->properties[i]->key, key)) {
            return view->properties[i]->value;
        }
    }
    return NULL;
}
