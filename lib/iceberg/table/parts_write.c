#include "lib/iceberg/table/parts.h"
#include "lib/proto/proto.h"

static void open_element(buffer *out) {
    json_append_separator(out);
    buffer_append_byte(out, '{');
}

static void append_text_if_set(buffer *out, const char *name, const char *text) {
    if (!text_is_empty(text)) {
        json_append_text_member(out, name, text);
    }
}

static void append_int_if_set(buffer *out, const char *name, int64_t number) {
    if (number != 0) {
        json_append_int_member(out, name, number);
    }
}

static void append_properties_if_set(buffer *out, properties values) {
    if (values.count > 0) {
        json_append_key(out, "properties");
        json_append_properties(out, values);
    }
}

void spec_append_json_fields(buffer *out, const ApiPartitionSpec *spec) {
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < spec->n_fields; i++) {
        const ApiPartitionField *field = spec->fields[i];
        open_element(out);
        json_append_text_member(out, "name", field->name);
        json_append_text_member(out, "transform", field->transform);
        json_append_int_member(out, "source-id", field->source_id);
        json_append_int_member(out, "field-id", field->field_id);
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

void spec_append_json(buffer *out, const ApiPartitionSpec *spec) {
    buffer_append_byte(out, '{');
    json_append_int_member(out, "spec-id", spec->spec_id);
    json_append_key(out, "fields");
    spec_append_json_fields(out, spec);
    buffer_append_byte(out, '}');
}

void order_append_json(buffer *out, const ApiSortOrder *order) {
    buffer_append_byte(out, '{');
    json_append_int_member(out, "order-id", order->order_id);
    buffer_append_text(out, ",\"fields\":[");
    for (size_t i = 0; i < order->n_fields; i++) {
        const ApiSortField *field = order->fields[i];
        bool descends = field->direction == API_SORT_DIRECTION__SORT_DIRECTION_DESCENDING;
        bool nulls_last = field->null_order == API_NULL_ORDER__NULL_ORDER_LAST;
        open_element(out);
        json_append_text_member(out, "transform", field->transform);
        json_append_int_member(out, "source-id", field->source_id);
        json_append_text_member(out, "direction", descends ? "desc" : "asc");
        json_append_text_member(out, "null-order", nulls_last ? "nulls-last" : "nulls-first");
        buffer_append_byte(out, '}');
    }
    buffer_append_text(out, "]}");
}

void ref_append_json(buffer *out, const ApiSnapshotRef *ref) {
    buffer_append_byte(out, '{');
    json_append_int_member(out, "snapshot-id", ref->snapshot_id);
    json_append_text_member(out, "type",
                            ref->type == API_REF_TYPE__REF_TYPE_TAG ? "tag" : "branch");
    append_int_if_set(out, "min-snapshots-to-keep", ref->min_snapshots_to_keep);
    append_int_if_set(out, "max-snapshot-age-ms", ref->max_snapshot_age_ms);
    append_int_if_set(out, "max-ref-age-ms", ref->max_ref_age_ms);
    buffer_append_byte(out, '}');
}

void statistics_append_json(buffer *out, const ApiStatisticsFile *file) {
    SCOPED(arena_release) arena scratch = {0};
    buffer_append_byte(out, '{');
    json_append_int_member(out, "snapshot-id", file->snapshot_id);
    json_append_text_member(out, "statistics-path", file->statistics_path);
    json_append_int_member(out, "file-size-in-bytes", file->file_size_in_bytes);
    json_append_int_member(out, "file-footer-size-in-bytes", file->file_footer_size_in_bytes);
    append_text_if_set(out, "key-metadata", file->key_metadata);
    buffer_append_text(out, ",\"blob-metadata\":[");
    for (size_t i = 0; i < file->n_blob_metadata; i++) {
        const ApiBlobMetadata *blob = file->blob_metadata[i];
        open_element(out);
        json_append_text_member(out, "type", blob->type);
        json_append_int_member(out, "snapshot-id", blob->snapshot_id);
        json_append_int_member(out, "sequence-number", blob->sequence_number);
        json_append_key(out, "fields");
        json_append_int32s(out, blob->fields, blob->n_fields);
        append_properties_if_set(out, PROTO_MAP(&scratch, blob, properties));
        buffer_append_byte(out, '}');
    }
    buffer_append_text(out, "]}");
}

void partition_statistics_append_json(buffer *out, const ApiPartitionStatisticsFile *file) {
    buffer_append_byte(out, '{');
    json_append_int_member(out, "snapshot-id", file->snapshot_id);
    json_append_text_member(out, "statistics-path", file->statistics_path);
    json_append_int_member(out, "file-size-in-bytes", file->file_size_in_bytes);
    buffer_append_byte(out, '}');
}

void key_append_json(buffer *out, const ApiEncryptedKey *key) {
    SCOPED(arena_release) arena scratch = {0};
    buffer_append_byte(out, '{');
    json_append_text_member(out, "key-id", key->key_id);
    json_append_text_member(out, "encrypted-key-metadata", key->encrypted_key_metadata);
    append_text_if_set(out, "encrypted-by-id", key->encrypted_by_id);
    append_properties_if_set(out, PROTO_MAP(&scratch, key, properties));
    buffer_append_byte(out, '}');
}
