/* Manifest lists and manifests as Avro. https://iceberg.apache.org/spec/#manifest-lists */
#include "lib/avro/avro.h"
#include "lib/iceberg/manifest_list.h"
#include "lib/proto/proto.h"

#define LIST_INFLATED_BYTES_MAX (64 * MIB)
#define MANIFEST_INFLATED_BYTES_MAX (256 * MIB)
/* A few bytes of a file can decode to a whole message. */
#define DECODED_BYTES_MAX (256 * MIB)

enum { FORMAT_NEVER = INT32_MAX, CONTENT_ID = 517 };
enum { CONTENT_DATA = 0, CONTENT_DELETES = 1 };
enum { STATUS_EXISTING = 0, STATUS_ADDED = 1, STATUS_DELETED = 2 };

/* In both tables, a field has the name of the message's field that holds it. */
static const avro_field SUMMARY_FIELDS[] = {
    {509, "contains_null", AVRO_BOOLEAN, .optional = false},
    {518, "contains_nan", AVRO_BOOLEAN, .optional = true},
    {510, "lower_bound", AVRO_BYTES, .optional = true},
    {511, "upper_bound", AVRO_BYTES, .optional = true},
};
static const avro_record SUMMARY = {"r508", SUMMARY_FIELDS, COUNT_OF(SUMMARY_FIELDS)};

static const struct {
    int32_t since_format;
    int32_t required_since_format;
    avro_field field;
} ENTRY_FIELDS[] = {
    {1, 1, {500, "manifest_path", .kind = AVRO_STRING}},
    {1, 1, {501, "manifest_length", .kind = AVRO_LONG}},
    {1, 1, {502, "partition_spec_id", .kind = AVRO_INT}},
    {2, 2, {CONTENT_ID, "content", .kind = AVRO_INT}},
    {2, 2, {515, "sequence_number", .kind = AVRO_LONG}},
    {2, 2, {516, "min_sequence_number", .kind = AVRO_LONG}},
    {1, 1, {503, "added_snapshot_id", .kind = AVRO_LONG}},
    {1, 2, {504, "added_files_count", AVRO_INT, .alias = "added_data_files_count"}},
    {1, 2, {505, "existing_files_count", AVRO_INT, .alias = "existing_data_files_count"}},
    {1, 2, {506, "deleted_files_count", AVRO_INT, .alias = "deleted_data_files_count"}},
    {1, 2, {512, "added_rows_count", .kind = AVRO_LONG}},
    {1, 2, {513, "existing_rows_count", .kind = AVRO_LONG}},
    {1, 2, {514, "deleted_rows_count", .kind = AVRO_LONG}},
    {1,
     FORMAT_NEVER,
     {507, "partitions", AVRO_RECORD_ARRAY, .record = &SUMMARY, .element_id = 508}},
    {1, FORMAT_NEVER, {519, "key_metadata", .kind = AVRO_BYTES}},
    {3, FORMAT_NEVER, {520, "first_row_id", .kind = AVRO_LONG}},
};

/* The fields that one format has, required where another requires them. */
static avro_record entry_record(arena *memory, int32_t fields_format, int32_t required_format) {
    avro_field *fields = ARENA_ARRAY(memory, avro_field, COUNT_OF(ENTRY_FIELDS));
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(ENTRY_FIELDS); i++) {
        if (ENTRY_FIELDS[i].since_format <= fields_format) {
            fields[count] = ENTRY_FIELDS[i].field;
            fields[count].optional = required_format < ENTRY_FIELDS[i].required_since_format;
            count++;
        }
    }
    return (avro_record){"manifest_file", fields, count};
}

/* Where a message keeps an Avro field. */
typedef struct {
    void *value;
    uint32_t *oneof_case; /* NULL if the value is always there. */
    uint32_t own_case;
} slot;

/* A message's field for each of a record's. */
typedef const ProtobufCFieldDescriptor *const *columns;

static columns columns_of(arena *memory, const avro_record *record,
                          const ProtobufCMessageDescriptor *type) {
    const ProtobufCFieldDescriptor **found =
        ARENA_ARRAY(memory, const ProtobufCFieldDescriptor *, record->count);
    for (size_t i = 0; i < record->count; i++) {
        found[i] = protobuf_c_message_descriptor_get_field_by_name(type, record->fields[i].name);
    }
    return found;
}

static slot slot_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *found) {
    char *start = (char *)message;
    bool in_oneof = (found->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
    return (slot){start + found->offset,
                  in_oneof ? (uint32_t *)(start + found->quantifier_offset) : NULL, found->id};
}

static status fill_message(arena *memory, const avro_record *record, const avro_value *row,
                           ProtobufCMessage *message);

static status read_content(int64_t number, ApiManifestContent *out) {
    REQUIRE(number == CONTENT_DATA || number == CONTENT_DELETES, INVALID_ARGUMENT,
            "content is %" PRId64 ", which is neither data nor deletes", number);
    *out = number == CONTENT_DATA ? API_MANIFEST_CONTENT__MANIFEST_CONTENT_DATA
                                  : API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES;
    return OK;
}

static status read_summaries(arena *memory, const avro_value *array, ApiPartitionSummaries **out) {
    *out = PROTO_NEW(memory, ApiPartitionSummaries);
    for (size_t i = 0; i < array->count; i++) {
        ApiPartitionFieldSummary *summary = PROTO_NEW(memory, ApiPartitionFieldSummary);
        TRY(fill_message(memory, &SUMMARY, &array->rows[i * SUMMARY.count], &summary->base));
        PROTO_PUSH(memory, *out, fields, summary);
    }
    return OK;
}

static status read_value(arena *memory, const avro_field *field, const avro_value *value,
                         void *out) {
    if (field->id == CONTENT_ID) {
        return read_content(value->number, out);
    }
    switch (field->kind) {
    case AVRO_BOOLEAN:
    case AVRO_INT:
        *(int32_t *)out = (int32_t)value->number; /* protobuf-c's booleans are ints. */
        return OK;
    case AVRO_LONG:
        *(int64_t *)out = value->number;
        return OK;
    case AVRO_STRING:
        *(const char **)out = arena_text_from(memory, value->bytes);
        return OK;
    case AVRO_BYTES:
        *(ProtobufCBinaryData *)out = proto_bytes(arena_copy(memory, value->bytes));
        return OK;
    default:
        return read_summaries(memory, value, out);
    }
}

static status fill_message(arena *memory, const avro_record *record, const avro_value *row,
                           ProtobufCMessage *message) {
    for (size_t i = 0; i < record->count; i++) {
        if (row[i].present) {
            slot place = slot_of(message, protobuf_c_message_descriptor_get_field_by_name(
                                              message->descriptor, record->fields[i].name));
            TRY(read_value(memory, &record->fields[i], &row[i], place.value));
            if (place.oneof_case != NULL) {
                *place.oneof_case = place.own_case;
            }
        }
    }
    return OK;
}

/* What is being collected from a file. */
typedef struct {
    arena *memory;
    size_t allocated_before;
    avro_record record;
    manifest_list entries;
    text_list paths;
} collection;

static status check_room(const collection *found) {
    REQUIRE(found->memory->allocated - found->allocated_before <= DECODED_BYTES_MAX, LIMIT_EXCEEDED,
            "the entries take more than %zu MiB", DECODED_BYTES_MAX / MIB);
    return OK;
}

static status collect_entry(void *context, const avro_value *row) {
    collection *found = context;
    ApiManifestFile *entry = PROTO_NEW(found->memory, ApiManifestFile);
    /* What format 1, which lacks these fields, means: data, and both sequence numbers 0. */
    entry->content = API_MANIFEST_CONTENT__MANIFEST_CONTENT_DATA;
    entry->optional_sequence_number_case =
        API_MANIFEST_FILE__OPTIONAL_SEQUENCE_NUMBER_SEQUENCE_NUMBER;
    entry->optional_min_sequence_number_case =
        API_MANIFEST_FILE__OPTIONAL_MIN_SEQUENCE_NUMBER_MIN_SEQUENCE_NUMBER;
    TRY(fill_message(found->memory, &found->record, row, &entry->base));
    ARENA_PUSH(found->memory, found->entries.items, found->entries.count, entry);
    return check_room(found);
}

status manifest_list_read(arena *memory, slice file, manifest_list *out) {
    collection found = {memory, memory->allocated, .record = entry_record(memory, 3, 1)};
    TRY(status_wrap(avro_read(file, &found.record, LIST_INFLATED_BYTES_MAX, collect_entry, &found),
                    "Invalid manifest list"));
    *out = found.entries;
    return OK;
}

typedef struct {
    arena *memory;
    columns of_summary;
} row_maker;

static void fill_row(row_maker maker, const avro_record *record, columns sources,
                     const ProtobufCMessage *message, avro_value *row);

static avro_value summaries_value(row_maker maker, const ApiPartitionSummaries *summaries) {
    if (summaries == NULL) {
        return (avro_value){0};
    }
    avro_value *rows = ARENA_ARRAY(maker.memory, avro_value, summaries->n_fields * SUMMARY.count);
    for (size_t i = 0; i < summaries->n_fields; i++) {
        fill_row(maker, &SUMMARY, maker.of_summary, &summaries->fields[i]->base,
                 &rows[i * SUMMARY.count]);
    }
    return (avro_value){true, .rows = rows, .count = summaries->n_fields};
}

static avro_value value_at(row_maker maker, const avro_field *field, const void *place) {
    if (field->id == CONTENT_ID) {
        bool deletes =
            *(const ApiManifestContent *)place == API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES;
        return (avro_value){true, .number = deletes ? CONTENT_DELETES : CONTENT_DATA};
    }
    switch (field->kind) {
    case AVRO_BOOLEAN:
    case AVRO_INT:
        return (avro_value){true, .number = *(const int32_t *)place};
    case AVRO_LONG:
        return (avro_value){true, .number = *(const int64_t *)place};
    case AVRO_STRING:
        return (avro_value){true, .bytes = slice_of_text(*(const char *const *)place)};
    case AVRO_BYTES:
        return (avro_value){true, .bytes = slice_of_proto(*(const ProtobufCBinaryData *)place)};
    default:
        return summaries_value(maker, *(ApiPartitionSummaries *const *)place);
    }
}

static void fill_row(row_maker maker, const avro_record *record, columns sources,
                     const ProtobufCMessage *message, avro_value *row) {
    for (size_t i = 0; i < record->count; i++) {
        slot place = slot_of(message, sources[i]);
        if (place.oneof_case == NULL || *place.oneof_case == place.own_case) {
            row[i] = value_at(maker, &record->fields[i], place.value);
        }
    }
}

static const char *decimal(arena *memory, int64_t number) {
    return arena_printf(memory, "%" PRId64, number);
}

static properties list_metadata(arena *memory, const manifest_list_snapshot *snapshot) {
    const property all[] = {
        {"format-version", decimal(memory, snapshot->format_version)},
        {"snapshot-id", decimal(memory, snapshot->snapshot_id)},
        {"parent-snapshot-id",
         snapshot->has_parent ? decimal(memory, snapshot->parent_snapshot_id) : "null"},
        {"sequence-number", decimal(memory, snapshot->sequence_number)},
        {"first-row-id", decimal(memory, snapshot->first_row_id)},
    };
    /* Formats 2 and 3 each add one key. */
    return properties_from(memory, all, COUNT_OF(all) - (size_t)(3 - snapshot->format_version));
}

status manifest_list_write(manifest_list entries, const manifest_list_snapshot *snapshot,
                           uuid sync_marker, buffer *out) {
    ASSERT(snapshot->format_version >= 1 && snapshot->format_version <= 3);
    SCOPED(arena_release) arena scratch = {0};
    TRY(manifest_list_inherit(&scratch, entries, snapshot, &entries, &(int64_t){0}));

    avro_record record = entry_record(&scratch, snapshot->format_version, snapshot->format_version);
    columns sources = columns_of(&scratch, &record, &api_manifest_file__descriptor);
    row_maker maker = {&scratch,
                       columns_of(&scratch, &SUMMARY, &api_partition_field_summary__descriptor)};
    SCOPED(buffer_release) buffer rows = {0};
    for (size_t i = 0; i < entries.count; i++) {
        avro_value row[COUNT_OF(ENTRY_FIELDS)] = {0};
        fill_row(maker, &record, sources, &entries.items[i]->base, row);
        avro_encode_row(&record, row, &rows);
    }
    avro_write(&record, list_metadata(&scratch, snapshot), sync_marker, buffer_slice(&rows),
               entries.count, out);
    return OK;
}

static const avro_field FILE_FIELDS[] = {{100, "file_path", .kind = AVRO_STRING}};
static const avro_record FILE_RECORD = {"data_file", FILE_FIELDS, COUNT_OF(FILE_FIELDS)};

enum { COLUMN_STATUS, COLUMN_FILE };
static const avro_field MANIFEST_FIELDS[] = {
    [COLUMN_STATUS] = {0, "status", .kind = AVRO_INT},
    [COLUMN_FILE] = {2, "data_file", AVRO_RECORD, .record = &FILE_RECORD},
};
static const avro_record MANIFEST = {"manifest_entry", MANIFEST_FIELDS, COUNT_OF(MANIFEST_FIELDS)};

static status collect_live_path(void *context, const avro_value *row) {
    collection *found = context;
    int64_t state = row[COLUMN_STATUS].number;
    if (state == STATUS_DELETED) {
        return OK;
    }
    REQUIRE(state == STATUS_EXISTING || state == STATUS_ADDED, INVALID_ARGUMENT,
            "an entry has the unknown status %" PRId64, state);
    const char *path = arena_text_from(found->memory, row[COLUMN_FILE].rows[0].bytes);
    ARENA_PUSH(found->memory, found->paths.items, found->paths.count, path);
    return check_room(found);
}

status manifest_read_live_paths(arena *memory, slice file, text_list *out) {
    collection found = {memory, .allocated_before = memory->allocated};
    TRY(status_wrap(
        avro_read(file, &MANIFEST, MANIFEST_INFLATED_BYTES_MAX, collect_live_path, &found),
        "Invalid manifest"));
    *out = found.paths;
    return OK;
}
