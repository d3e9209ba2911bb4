#include "lib/avro/avro.h"
#include "lib/avro/binary.h"

static const char *const SCALAR_NAMES[] = {
    [AVRO_BOOLEAN] = "boolean", [AVRO_INT] = "int",     [AVRO_LONG] = "long",
    [AVRO_STRING] = "string",   [AVRO_BYTES] = "bytes",
};

static void print_record(const avro_record *record, buffer *out);

static void print_type(const avro_field *field, buffer *out) {
    if (field->kind == AVRO_RECORD) {
        print_record(field->record, out);
    } else if (field->kind == AVRO_RECORD_ARRAY) {
        buffer_append_text(out, "{\"type\":\"array\",\"items\":");
        print_record(field->record, out);
        buffer_printf(out, ",\"element-id\":%d}", field->element_id);
    } else {
        buffer_printf(out, "\"%s\"", SCALAR_NAMES[field->kind]);
    }
}

/* Avro names hold nothing that JSON would escape. */
static void print_record(const avro_record *record, buffer *out) {
    buffer_printf(out, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[", record->name);
    for (size_t i = 0; i < record->count; i++) {
        const avro_field *field = &record->fields[i];
        buffer_printf(out, "%s{\"name\":\"%s\",\"type\":%s", i > 0 ? "," : "", field->name,
                      field->optional ? "[\"null\"," : "");
        print_type(field, out);
        buffer_printf(out, "%s,\"field-id\":%d}", field->optional ? "],\"default\":null" : "",
                      field->id);
    }
    buffer_append_text(out, "]}");
}

static void encode_array(const avro_record *record, const avro_value *array, buffer *out) {
    if (array->count > 0) {
        avro_put_long(out, (int64_t)array->count);
    }
    for (size_t i = 0; i < array->count; i++) {
        avro_encode_row(record, &array->rows[i * record->count], out);
    }
    avro_put_long(out, 0);
}

static void encode_value(const avro_field *field, const avro_value *value, buffer *out) {
    switch (field->kind) {
    case AVRO_BOOLEAN:
        buffer_append_byte(out, value->number != 0);
        break;
    case AVRO_INT:
    case AVRO_LONG:
        avro_put_long(out, value->number);
        break;
    case AVRO_STRING:
    case AVRO_BYTES:
        avro_put_bytes(out, value->bytes);
        break;
    case AVRO_RECORD:
        avro_encode_row(field->record, value->rows, out);
        break;
    case AVRO_RECORD_ARRAY:
        encode_array(field->record, value, out);
        break;
    }
}

void avro_encode_row(const avro_record *record, const avro_value *row, buffer *out) {
    for (size_t i = 0; i < record->count; i++) {
        const avro_field *field = &record->fields[i];
        ASSERT(field->optional || row[i].present);
        if (field->optional) {
            avro_put_long(out, row[i].present ? 1 : 0);
        }
        if (row[i].present) {
            encode_value(field, &row[i], out);
        }
    }
}

static void put_metadata(const avro_record *record, properties given, buffer *out) {
    SCOPED(arena_release) arena scratch = {0};
    buffer text = {0};
    print_record(record, &text);
    const char *schema = (const char *)arena_adopt(&scratch, &text).data;
    properties all = properties_merge(
        &scratch, given, PROPERTIES(&scratch, {"avro.codec", "null"}, {"avro.schema", schema}));

    avro_put_long(out, (int64_t)all.count);
    for (size_t i = 0; i < all.count; i++) {
        avro_put_bytes(out, slice_of_text(all.items[i].key));
        avro_put_bytes(out, slice_of_text(all.items[i].value));
    }
    avro_put_long(out, 0);
}

void avro_write(const avro_record *record, properties metadata, uuid sync_marker, slice rows,
                size_t row_count, buffer *out) {
    buffer_append_text(out, AVRO_MAGIC);
    put_metadata(record, metadata, out);
    buffer_append(out, SLICE_OF(sync_marker));
    if (row_count > 0) {
        avro_put_long(out, (int64_t)row_count);
        avro_put_bytes(out, rows);
        buffer_append(out, SLICE_OF(sync_marker));
    }
}
