#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table/partitioning.h"
#include "lib/iceberg/table/parts.h"
#include "lib/iceberg/table/state.h"
#include "lib/proto/proto.h"

/* Reads a member that must be one of two words, in any case. */
static status read_either(const json_t *json, const char *name, const char *first,
                          const char *second, bool *is_second) {
    const char *word = NULL;
    TRY(json_required_text(json, name, &word));
    *is_second = text_equal_ignoring_case(word, second);
    REQUIRE(*is_second || text_equal_ignoring_case(word, first), INVALID_ARGUMENT,
            "Field '%s' must be '%s' or '%s', not '%s'", name, first, second, word);
    return OK;
}

static status read_transform(arena *memory, const json_t *json, const char **out) {
    TRY(json_required_text(json, "transform", out));
    return transform_canonical(memory, *out, out);
}

status spec_from_json_fields(arena *memory, const json_t *fields, ApiPartitionSpec **out) {
    ApiPartitionSpec *spec = PROTO_NEW(memory, ApiPartitionSpec);
    size_t numbered = 0;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *json = json_array_get(fields, i);
        ApiPartitionField *field = PROTO_NEW(memory, ApiPartitionField);
        TRY(json_required_text(json, "name", &field->name));
        TRY(read_transform(memory, json, &field->transform));
        TRY(json_required_int32(json, "source-id", &field->source_id));
        field->field_id = PARTITION_ID_FIRST + (int32_t)i;
        TRY(json_optional_int32(json, "field-id", &field->field_id));
        numbered += json_member(json, "field-id") != NULL;
        PROTO_PUSH(memory, spec, fields, field);
    }
    REQUIRE(numbered == 0 || numbered == spec->n_fields, INVALID_ARGUMENT,
            "Cannot parse spec with missing field IDs: %zu missing of %zu fields",
            spec->n_fields - numbered, spec->n_fields);
    *out = spec;
    return OK;
}

status spec_from_json(arena *memory, const json_t *json, ApiPartitionSpec **out) {
    json_t *fields = NULL;
    TRY(json_required_array(json, "fields", &fields));
    TRY(spec_from_json_fields(memory, fields, out));
    return json_optional_int32(json, "spec-id", &(*out)->spec_id);
}

static status read_sort_field(arena *memory, const json_t *json, ApiSortField *field) {
    bool descends = false;
    bool nulls_last = false;
    TRY(read_transform(memory, json, &field->transform));
    TRY(json_required_int32(json, "source-id", &field->source_id));
    TRY(read_either(json, "direction", "asc", "desc", &descends));
    TRY(read_either(json, "null-order", "nulls-first", "nulls-last", &nulls_last));
    field->direction = descends ? API_SORT_DIRECTION__SORT_DIRECTION_DESCENDING
                                : API_SORT_DIRECTION__SORT_DIRECTION_ASCENDING;
    field->null_order =
        nulls_last ? API_NULL_ORDER__NULL_ORDER_LAST : API_NULL_ORDER__NULL_ORDER_FIRST;
    return OK;
}

status order_from_json(arena *memory, const json_t *json, ApiSortOrder **out) {
    ApiSortOrder *order = PROTO_NEW(memory, ApiSortOrder);
    json_t *fields = NULL;
    TRY(json_required_array(json, "fields", &fields));
    for (size_t i = 0; i < json_array_size(fields); i++) {
        PROTO_PUSH(memory, order, fields, PROTO_NEW(memory, ApiSortField));
        TRY(read_sort_field(memory, json_array_get(fields, i), order->fields[i]));
    }
    order->order_id = order->n_fields > 0;
    TRY(json_optional_int32(json, "order-id", &order->order_id));
    REQUIRE(order->n_fields > 0 || order->order_id == 0, INVALID_ARGUMENT,
            "Unsorted order ID must be 0");
    REQUIRE(order->n_fields == 0 || order->order_id != 0, INVALID_ARGUMENT,
            "Sort order ID 0 is reserved for unsorted order");
    *out = order;
    return OK;
}

static status read_snapshot_numbers(const json_t *json, ApiSnapshot *out) {
    TRY(json_required_int64(json, "snapshot-id", &out->snapshot_id));
    TRY(json_required_int64(json, "timestamp-ms", &out->timestamp_ms));
    TRY(json_optional_int64(json, "sequence-number", &out->sequence_number));
    if (json_member(json, "parent-snapshot-id") != NULL) {
        out->parent_case = API_SNAPSHOT__PARENT_PARENT_SNAPSHOT_ID;
        TRY(json_required_int64(json, "parent-snapshot-id", &out->parent_snapshot_id));
    }
    if (json_member(json, "schema-id") != NULL) {
        out->schema_case = API_SNAPSHOT__SCHEMA_SCHEMA_ID;
        TRY(json_required_int32(json, "schema-id", &out->schema_id));
    }
    if (json_member(json, "first-row-id") != NULL) {
        out->first_row_case = API_SNAPSHOT__FIRST_ROW_FIRST_ROW_ID;
        TRY(json_required_int64(json, "first-row-id", &out->first_row_id));
    }
    if (json_member(json, "added-rows") != NULL) {
        out->rows_case = API_SNAPSHOT__ROWS_ADDED_ROWS;
        TRY(json_required_int64(json, "added-rows", &out->added_rows));
    }
    return OK;
}

status snapshot_from_json(arena *memory, const json_t *json, ApiSnapshot **out) {
    ApiSnapshot *read = PROTO_NEW(memory, ApiSnapshot);
    TRY(read_snapshot_numbers(json, read));
    properties summary = {0};
    TRY(json_optional_properties(memory, json, "summary", &summary));
    PROTO_SET_MAP(memory, read, summary, summary);
    if (json_member(json, "manifest-list") == NULL && json_member(json, "manifests") != NULL) {
        text_list manifests = {0};
        TRY(json_required_texts(memory, json, "manifests", &manifests));
        PROTO_SET_TEXTS(read, manifests, manifests);
    } else {
        TRY(json_required_text(json, "manifest-list", &read->manifest_list));
        REQUIRE(!text_is_empty(read->manifest_list), INVALID_ARGUMENT,
                "Field 'manifest-list' is empty");
    }
    TRY(json_optional_text(json, "key-id", &read->key_id));
    *out = read;
    return metadata_other_members(memory, json, snapshot_members, &read->other_json);
}

status ref_check(const ApiSnapshotRef *ref) {
    bool is_tag = ref->type == API_REF_TYPE__REF_TYPE_TAG;
    REQUIRE(!text_is_empty(ref->name), INVALID_ARGUMENT, "A branch or tag needs a name");
    REQUIRE(is_tag || ref->type == API_REF_TYPE__REF_TYPE_BRANCH, INVALID_ARGUMENT,
            "Invalid snapshot ref type: %d", (int)ref->type);
    REQUIRE(!is_tag || !text_equal(ref->name, MAIN_BRANCH), INVALID_ARGUMENT,
            "Cannot set main to a tag, it must be a branch");
    REQUIRE(!is_tag || (ref->min_snapshots_to_keep == 0 && ref->max_snapshot_age_ms == 0),
            INVALID_ARGUMENT,
            "Tags do not support setting min-snapshots-to-keep or max-snapshot-age-ms");
    REQUIRE(ref->min_snapshots_to_keep >= 0 && ref->max_snapshot_age_ms >= 0 &&
                ref->max_ref_age_ms >= 0,
            INVALID_ARGUMENT, "The retention limits of %s must be greater than 0", ref->name);
    return OK;
}

status ref_from_json(arena *memory, const char *name, const json_t *json, ApiSnapshotRef **out) {
    static const char *const limits[] = {"max-ref-age-ms", "max-snapshot-age-ms",
                                         "min-snapshots-to-keep"};
    ApiSnapshotRef *ref = PROTO_NEW(memory, ApiSnapshotRef);
    bool is_tag = false;
    ref->name = name;
    TRY(json_required_int64(json, "snapshot-id", &ref->snapshot_id));
    TRY(read_either(json, "type", "branch", "tag", &is_tag));
    ref->type = is_tag ? API_REF_TYPE__REF_TYPE_TAG : API_REF_TYPE__REF_TYPE_BRANCH;
    TRY(json_optional_int64(json, "max-ref-age-ms", &ref->max_ref_age_ms));
    TRY(json_optional_int64(json, "max-snapshot-age-ms", &ref->max_snapshot_age_ms));
    TRY(json_optional_int32(json, "min-snapshots-to-keep", &ref->min_snapshots_to_keep));
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const json_t *limit = json_member(json, limits[i]);
        REQUIRE(limit == NULL || json_integer_value(limit) > 0, INVALID_ARGUMENT,
                "Field '%s' must be greater than 0", limits[i]);
    }
    *out = ref;
    return OK;
}

static status read_blob(arena *memory, const json_t *json, ApiBlobMetadata *blob) {
    properties values = {0};
    TRY(json_required_text(json, "type", &blob->type));
    TRY(json_required_int64(json, "snapshot-id", &blob->snapshot_id));
    TRY(json_required_int64(json, "sequence-number", &blob->sequence_number));
    TRY(json_required_int32s(memory, json, "fields", &blob->fields, &blob->n_fields));
    TRY(json_optional_properties(memory, json, "properties", &values));
    PROTO_SET_MAP(memory, blob, properties, values);
    return OK;
}

status statistics_from_json(arena *memory, const json_t *json, ApiStatisticsFile **out) {
    ApiStatisticsFile *file = PROTO_NEW(memory, ApiStatisticsFile);
    json_t *blobs = NULL;
    TRY(json_required_int64(json, "snapshot-id", &file->snapshot_id));
    TRY(json_required_text(json, "statistics-path", &file->statistics_path));
    TRY(json_required_int64(json, "file-size-in-bytes", &file->file_size_in_bytes));
    TRY(json_required_int64(json, "file-footer-size-in-bytes", &file->file_footer_size_in_bytes));
    TRY(json_optional_text(json, "key-metadata", &file->key_metadata));
    TRY(json_required_array(json, "blob-metadata", &blobs));
    for (size_t i = 0; i < json_array_size(blobs); i++) {
        PROTO_PUSH(memory, file, blob_metadata, PROTO_NEW(memory, ApiBlobMetadata));
        TRY(status_wrap(read_blob(memory, json_array_get(blobs, i), file->blob_metadata[i]),
                        "blob-metadata[%zu]", i));
    }
    *out = file;
    return OK;
}

status partition_statistics_from_json(arena *memory, const json_t *json,
                                      ApiPartitionStatisticsFile **out) {
    *out = PROTO_NEW(memory, ApiPartitionStatisticsFile);
    TRY(json_required_int64(json, "snapshot-id", &(*out)->snapshot_id));
    TRY(json_required_text(json, "statistics-path", &(*out)->statistics_path));
    return json_required_int64(json, "file-size-in-bytes", &(*out)->file_size_in_bytes);
}

static bool is_base64(const char *text) {
    size_t digits =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    size_t padding = strspn(text + digits, "=");
    return text[digits + padding] == '\0' && digits % 4 != 1 &&
           (padding == 0 || padding == (4 - (digits % 4)) % 4);
}

status key_check(const ApiEncryptedKey *key) {
    REQUIRE(is_base64(key->encrypted_key_metadata), INVALID_ARGUMENT,
            "The encrypted-key-metadata of key %s is not base 64", key->key_id);
    return OK;
}

status key_from_json(arena *memory, const json_t *json, ApiEncryptedKey **out) {
    ApiEncryptedKey *key = PROTO_NEW(memory, ApiEncryptedKey);
    properties values = {0};
    TRY(json_required_text(json, "key-id", &key->key_id));
    TRY(json_required_text(json, "encrypted-key-metadata", &key->encrypted_key_metadata));
    TRY(json_optional_text(json, "encrypted-by-id", &key->encrypted_by_id));
    TRY(json_optional_properties(memory, json, "properties", &values));
    PROTO_SET_MAP(memory, key, properties, values);
    *out = key;
    return OK;
}
