#include "lib/avro/avro.h"
#include "lib/http/uri.h"
#include "lib/json/json.h"
#include "lib/store/location.h"
#include "protos/growler/format/v1/journal.pb-c.h"
#include "protos/growler/v1/catalog.pb-c.h"
#include "tests/unit/round_trips/generate.h"

PROPERTY(json_texts_and_numbers, 500) {
    properties all = any_properties(from);
    int64_t number = any_number(from);
    SCOPED(buffer_release) buffer out = {0};
    buffer_append_text(&out, "{\"all\":");
    json_append_properties(&out, all);
    json_append_int_member(&out, "number", number);
    buffer_append_text(&out, "}");

    json_t *json = NULL;
    properties read = {0};
    CHECK_OK(json_parse(from->memory, buffer_slice(&out), &json));
    CHECK_OK(json_required_properties(from->memory, json, "all", &read));
    CHECK(properties_equal(read, all));
    CHECK_INT(json_integer_value(json_member(json, "number")), number);
}

PROPERTY(percent_encoding, 500) {
    const char *key = arena_printf(from->memory, "k%s", any_text(from));
    const char *value = any_text(from);
    const char *query =
        arena_printf(from->memory, "%s=%s", uri_encode(from->memory, key, URI_ENCODE_SLASH),
                     uri_encode(from->memory, value, URI_KEEP_SLASH));
    properties read = {0};
    CHECK_OK(uri_decode_query(from->memory, query, &read));
    CHECK(properties_equal(read, PROPERTIES(from->memory, {key, value})));
}

PROPERTY(locations, 500) {
    static const location folders[] = {{"s3", "bucket", ""},
                                       {"file", "", "/data"},
                                       {"hdfs", "node:8020", "/a b"},
                                       {"abfss", "c@a.dfs.core.windows.net", "/t"}};
    static const char *const names[] = {"a", "é 語", "%2F", "a.b", "...", "x=1", "+", "s3:"};
    location folder = ANY_OF(from, folders);
    location place = folder;
    for (size_t left = 1 + any_below(from, 4); left > 0; left--) {
        place.path = location_join(from->memory, place.path, ANY_OF(from, names));
    }
    location read;
    CHECK_OK(location_parse(from->memory, location_format(from->memory, place), &read));
    CHECK_TEXT(read.scheme, place.scheme);
    CHECK_TEXT(read.authority, place.authority);
    CHECK_TEXT(read.path, place.path);
    CHECK(location_contains(folder, read) && !location_contains(read, folder));
}

static void check_message(generator *from, const ProtobufCMessageDescriptor *type,
                          proto_source source) {
    ProtobufCMessage *message = any_message(from, type);
    slice bytes = proto_pack(from->memory, message);
    void *read = NULL;
    CHECK_OK(proto_unpack(from->memory, type, source, bytes, &read));
    CHECK(slice_equal(proto_pack(from->memory, read), bytes));
    CHECK(slice_equal(proto_pack(from->memory, proto_copy(from->memory, message)), bytes));
    CHECK(
        slice_equal(proto_pack(from->memory, arena_hold(from->memory, proto_share(read))), bytes));
}

PROPERTY(requests_and_stored_messages, 200) {
    const ProtobufCServiceDescriptor *service = &api_catalog_service__descriptor;
    check_message(from, service->methods[any_below(from, service->n_methods)].input,
                  PROTO_FROM_PEER);
    check_message(from, &ApiCommitRequest_descriptor, PROTO_FROM_PEER);
    check_message(from, &StoredRecord_descriptor, PROTO_FROM_STORAGE);
    check_message(from, &StoredCheckpoint_descriptor, PROTO_FROM_STORAGE);
}

static avro_record *any_record(generator *from, int32_t *last_id, int depth) {
    size_t count = 1 + any_below(from, 5);
    avro_field *fields = ARENA_ARRAY(from->memory, avro_field, count);
    for (avro_field *field = fields; field < fields + count; field++) {
        field->id = ++*last_id;
        field->name = arena_printf(from->memory, "f%d", field->id);
        field->kind = any_below(from, (depth < 3 ? AVRO_RECORD_ARRAY : AVRO_BYTES) + 1);
        field->optional = any_below(from, 2);
        field->element_id = ++*last_id;
        field->record = field->kind >= AVRO_RECORD ? any_record(from, last_id, depth + 1) : NULL;
    }
    avro_record *record = ARENA_NEW(from->memory, avro_record);
    *record = (avro_record){arena_printf(from->memory, "r%d", fields->id), fields, count};
    return record;
}

static avro_value *any_rows(generator *from, const avro_record *record, size_t count) {
    avro_value *values = ARENA_ARRAY(from->memory, avro_value, count * record->count);
    for (size_t i = 0; i < count * record->count; i++) {
        const avro_field *field = &record->fields[i % record->count];
        avro_value *value = &values[i];
        value->present = !field->optional || any_below(from, 3) > 0;
        int64_t number = any_number(from);
        value->number = field->kind == AVRO_BOOLEAN ? number & 1
                        : field->kind == AVRO_INT   ? (int32_t)number
                                                    : number;
        value->bytes = field->kind == AVRO_STRING ? slice_of_text(any_text(from)) : any_bytes(from);
        value->count = field->kind == AVRO_RECORD ? 1 : any_below(from, 3);
        value->rows = field->record == NULL ? NULL : any_rows(from, field->record, value->count);
    }
    return values;
}

static void check_rows(const avro_record *record, const avro_value *read, const avro_value *written,
                       size_t count) {
    for (size_t i = 0; i < count * record->count; i++) {
        const avro_field *field = &record->fields[i % record->count];
        CHECK_INT(read[i].present, written[i].present);
        if (!written[i].present) {
            continue;
        }
        if (field->kind <= AVRO_LONG) {
            CHECK_INT(read[i].number, written[i].number);
        } else if (field->kind <= AVRO_BYTES) {
            CHECK(slice_equal(read[i].bytes, written[i].bytes));
        } else {
            CHECK(field->kind == AVRO_RECORD || read[i].count == written[i].count);
            check_rows(field->record, read[i].rows, written[i].rows, written[i].count);
        }
    }
}

typedef struct {
    const avro_record *record;
    const avro_value *next;
    size_t left;
} expected_rows;

static status check_next_row(void *context, const avro_value *row) {
    expected_rows *expected = context;
    CHECK(expected->left-- > 0);
    check_rows(expected->record, row, expected->next, 1);
    expected->next += expected->record->count;
    return OK;
}

PROPERTY(avro_files_of_any_schema, 300) {
    const avro_record *record = any_record(from, &(int32_t){0}, 0);
    size_t count = any_below(from, 5);
    expected_rows expected = {record, any_rows(from, record, count), count};
    SCOPED(buffer_release) buffer rows = {0};
    SCOPED(buffer_release) buffer file = {0};
    for (size_t i = 0; i < count; i++) {
        avro_encode_row(record, expected.next + i * record->count, &rows);
    }
    avro_write(record, any_properties(from), (uuid){{9}}, buffer_slice(&rows), count, &file);
    CHECK_OK(avro_read(buffer_slice(&file), record, MIB, check_next_row, &expected));
    CHECK_INT(expected.left, 0);
}
