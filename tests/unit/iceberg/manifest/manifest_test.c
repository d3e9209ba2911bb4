#include "lib/iceberg/manifest_list.h"

#include <stdio.h>
#include <zlib.h>

#include "lib/avro/avro.h"
#include "lib/proto/proto.h"
#include "tests/unit/harness.h"

#define DATA API_MANIFEST_CONTENT__MANIFEST_CONTENT_DATA
#define DELETES API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES
#define HAS(message, field) ((message)->optional_##field##_case != 0)
#define SET(message, field, value) \
    ((message)->field = (value),   \
     (message)->optional_##field##_case = field_number(&(message)->base, #field))
#define LIST(...) \
    ((manifest_list){(ApiManifestFile *[]){__VA_ARGS__}, COUNT_OF(((void *[]){__VA_ARGS__}))})

static const char *const LISTS_V2[] = {"list-v2-null", "list-v2-deflate", "list-v2-snappy",
                                       "list-v2-zstandard", "list-v2-bzip2"};

static uint32_t field_number(const ProtobufCMessage *message, const char *name) {
    return protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name)->id;
}

static slice fixture(arena *memory, const char *name) {
    FILE *file =
        fopen(arena_printf(memory, "tests/unit/iceberg/manifest/fixtures/%s.avro", name), "rb");
    CHECK(file != NULL);
    uint8_t bytes[8 * KIB];
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    CHECK(size < sizeof bytes);
    return arena_copy(memory, (slice){bytes, size});
}

static manifest_list read_list(arena *memory, slice file) {
    manifest_list list = {0};
    CHECK_OK(manifest_list_read(memory, file, &list));
    return list;
}

static slice write_list(arena *memory, manifest_list list, manifest_list_snapshot snapshot) {
    buffer file = {0};
    CHECK_OK(manifest_list_write(list, &snapshot, (uuid){{1, 2, 3}}, &file));
    return arena_adopt(memory, &file);
}

static manifest_list_snapshot snapshot_in(int32_t format_version) {
    return (manifest_list_snapshot){.format_version = format_version,
                                    .snapshot_id = 42,
                                    .has_parent = true,
                                    .parent_snapshot_id = 41,
                                    .sequence_number = format_version > 1 ? 8 : 0,
                                    .first_row_id = format_version > 2 ? 1000 : 0};
}

/* Holds 10 added, 5 existing and 3 deleted rows. */
static ApiManifestFile *new_entry(arena *memory) {
    ApiManifestFile *entry = PROTO_NEW(memory, ApiManifestFile);
    entry->manifest_path = "file:/m.avro";
    entry->manifest_length = 100;
    SET(entry, added_files_count, 1);
    SET(entry, existing_files_count, 1);
    SET(entry, deleted_files_count, 1);
    SET(entry, added_rows_count, 10);
    SET(entry, existing_rows_count, 5);
    SET(entry, deleted_rows_count, 3);
    return entry;
}

static ApiManifestFile *carried_entry(arena *memory) {
    ApiManifestFile *entry = new_entry(memory);
    SET(entry, added_snapshot_id, 41);
    SET(entry, sequence_number, 6);
    SET(entry, min_sequence_number, 5);
    return entry;
}

static void check_first_fixture_entry(const ApiManifestFile *entry, int64_t sequence_number) {
    CHECK_TEXT(entry->manifest_path, "s3://bucket/t/metadata/añadido.avro");
    CHECK(entry->manifest_length == 5000 && entry->partition_spec_id == 1);
    CHECK(entry->content == DATA && entry->added_snapshot_id == INT64_MAX);
    CHECK(HAS(entry, sequence_number) && entry->sequence_number == sequence_number);
    CHECK(HAS(entry, min_sequence_number) && entry->min_sequence_number == sequence_number);
    CHECK(entry->added_files_count == 1 && entry->added_rows_count == INT64_C(1) << 40);
    CHECK(entry->existing_files_count == 2 && entry->existing_rows_count == 20);
    CHECK(entry->deleted_files_count == 3 && entry->deleted_rows_count == 30);
    CHECK(!HAS(entry, key_metadata) && !HAS(entry, first_row_id));
    CHECK_INT(entry->partitions->n_fields, 2);
    const ApiPartitionFieldSummary *bounded = entry->partitions->fields[0];
    CHECK(!bounded->contains_null && HAS(bounded, contains_nan) && !bounded->contains_nan);
    CHECK(HAS(bounded, lower_bound) && bounded->lower_bound.len == 0);
    CHECK(slice_equal(slice_of_proto(bounded->upper_bound), (slice){(const uint8_t *)"z\0z", 3}));
    const ApiPartitionFieldSummary *nulls = entry->partitions->fields[1];
    CHECK(nulls->contains_null && !HAS(nulls, contains_nan));
    CHECK(!HAS(nulls, lower_bound) && !HAS(nulls, upper_bound));
}

TEST(reads_a_format_2_list_in_each_codec) {
    for (size_t i = 0; i < COUNT_OF(LISTS_V2); i++) {
        manifest_list list = read_list(memory, fixture(memory, LISTS_V2[i]));
        CHECK_INT(list.count, 2);
        check_first_fixture_entry(list.items[0], 7);
        const ApiManifestFile *carried = list.items[1];
        CHECK(carried->content == DELETES && carried->added_snapshot_id == 41);
        CHECK(carried->sequence_number == 6 && carried->min_sequence_number == 5);
        CHECK(HAS(carried, added_files_count) && carried->added_files_count == 0);
        CHECK(carried->partitions != NULL && carried->partitions->n_fields == 0);
        CHECK(slice_equal(slice_of_proto(carried->key_metadata), slice_of_text("key")));
    }
}

TEST(reads_a_format_1_list_with_its_defaults_and_nulls) {
    manifest_list list = read_list(memory, fixture(memory, "list-v1-deflate"));
    CHECK_INT(list.count, 2);
    check_first_fixture_entry(list.items[0], 0);
    CHECK(!HAS(list.items[1], added_files_count) && !HAS(list.items[1], deleted_rows_count));
    CHECK(list.items[1]->partitions == NULL);
}

/* A list of one entry with a fifth field, whose value is 9. */
static slice list_with_field(arena *memory, int32_t id, const char *name) {
    const avro_field fields[] = {
        {500, "manifest_path", .kind = AVRO_STRING},
        {501, "manifest_length", .kind = AVRO_LONG},
        {502, "partition_spec_id", .kind = AVRO_INT},
        {503, "added_snapshot_id", .kind = AVRO_LONG},
        {id, name, .kind = AVRO_INT},
    };
    buffer file = {0};
    avro_write(&(avro_record){"manifest_file", fields, COUNT_OF(fields)}, (properties){0},
               (uuid){0}, slice_of_text("\x02m\x02\x02\x02\x12"), 1, &file);
    return arena_adopt(memory, &file);
}

TEST(reads_an_old_field_name_with_or_without_its_id) {
    slice file = list_with_field(memory, 504, "added_data_files_count");
    CHECK_INT(read_list(memory, file).items[0]->added_files_count, 9);
    char *attribute = memmem(file.data, file.size, "field-id\":504", 13);
    CHECK(attribute != NULL);
    attribute[0] = 'y';
    CHECK_INT(read_list(memory, file).items[0]->added_files_count, 9);
}

TEST(refuses_unknown_content_and_the_wrong_kind_of_file) {
    CHECK_FAILS(
        manifest_list_read(memory, list_with_field(memory, 517, "content"), &(manifest_list){0}),
        INVALID_ARGUMENT, "content is 9");
    CHECK_FAILS(manifest_list_read(memory, fixture(memory, "manifest-v2"), &(manifest_list){0}),
                INVALID_ARGUMENT, "Invalid manifest list: Avro schema: manifest_path");
    CHECK_FAILS(manifest_read_live_paths(memory, fixture(memory, "list-v2-null"), &(text_list){0}),
                INVALID_ARGUMENT, "Invalid manifest: Avro schema: status");
}

TEST(lists_a_manifests_live_files) {
    const char *const names[] = {"manifest-v1", "manifest-v2"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_list paths = {0};
        CHECK_OK(manifest_read_live_paths(memory, fixture(memory, names[i]), &paths));
        CHECK_TEXT(text_join(memory, paths, " "),
                   "s3://bucket/t/data/existing.parquet s3://bucket/t/data/added.parquet");
    }
}

TEST(writing_keeps_every_value_of_carried_entries) {
    for (int32_t format = 1; format <= 3; format++) {
        manifest_list list =
            read_list(memory, fixture(memory, format == 1 ? "list-v1-deflate" : "list-v2-null"));
        if (format == 3) {
            SET(list.items[0], first_row_id, 0);
        }
        manifest_list again = read_list(memory, write_list(memory, list, snapshot_in(format)));
        CHECK_INT(again.count, list.count);
        for (size_t i = 0; i < list.count; i++) {
            CHECK(proto_equal(&again.items[i]->base, &list.items[i]->base));
        }
    }
}

TEST(writes_an_empty_list) {
    CHECK_INT(read_list(memory, write_list(memory, (manifest_list){0}, snapshot_in(2))).count, 0);
}

static bool holds(slice file, const char *text) {
    return memmem(file.data, file.size, text, strlen(text)) != NULL;
}

TEST(writes_the_keys_and_fields_of_each_format) {
    for (int32_t format = 1; format <= 3; format++) {
        slice file = write_list(memory, (manifest_list){0}, snapshot_in(format));
        CHECK(holds(file, arena_printf(memory, "format-version\002%d", format)));
        CHECK(holds(file, "\026snapshot-id\00442") && holds(file, "parent-snapshot-id\00441"));
        CHECK_INT(holds(file, "sequence-number\0028"), format >= 2);
        CHECK_INT(holds(file, "first-row-id\0101000"), format >= 3);
        CHECK_INT(holds(file, "\"content\""), format >= 2);
        CHECK_INT(holds(file, "\"added_files_count\",\"type\":\"int\""), format >= 2);
        CHECK_INT(holds(file, "\"first_row_id\""), format >= 3);
    }
    manifest_list_snapshot first = {.format_version = 2};
    CHECK(holds(write_list(memory, (manifest_list){0}, first), "parent-snapshot-id\010null"));
}

/* A derived file's name means one content, also between releases that run side by side. */
TEST(the_bytes_of_a_list_never_change) {
    const uint32_t checksums[] = {0x360f67eb, 0x50ce6b0a, 0xe1be0c0};
    for (int32_t format = 1; format <= 3; format++) {
        manifest_list list =
            read_list(memory, fixture(memory, format == 1 ? "list-v1-deflate" : "list-v2-null"));
        slice file = write_list(memory, list, snapshot_in(format));
        CHECK_INT(crc32_z(0, file.data, file.size), checksums[format - 1]);
    }
}

static status inherit(arena *memory, manifest_list list, int32_t format, manifest_list *out) {
    manifest_list_snapshot snapshot = snapshot_in(format);
    return manifest_list_inherit(memory, list, &snapshot, out, &(int64_t){0});
}

TEST(new_entries_inherit_from_the_snapshot_and_carried_ones_do_not) {
    ApiManifestFile *fresh = new_entry(memory);
    ApiManifestFile *rewritten = new_entry(memory);
    SET(rewritten, sequence_number, -1);
    SET(rewritten, min_sequence_number, 3);
    ApiManifestFile *carried = carried_entry(memory);
    manifest_list list = {0};
    CHECK_OK(inherit(memory, LIST(fresh, rewritten, carried), 2, &list));
    CHECK(list.items[0]->added_snapshot_id == 42 && !HAS(list.items[0], first_row_id));
    CHECK(list.items[0]->sequence_number == 8 && list.items[0]->min_sequence_number == 8);
    CHECK(list.items[1]->sequence_number == 8 && list.items[1]->min_sequence_number == 3);
    CHECK(list.items[2] == carried);
    CHECK(!HAS(fresh, sequence_number));
}

TEST(data_manifests_without_row_ids_take_them_in_order) {
    ApiManifestFile *deletes = new_entry(memory);
    deletes->content = DELETES;
    ApiManifestFile *numbered = carried_entry(memory);
    SET(numbered, first_row_id, 0);
    manifest_list given = LIST(new_entry(memory), deletes, numbered, carried_entry(memory));
    manifest_list_snapshot snapshot = snapshot_in(3);
    manifest_list list = {0};
    int64_t added_rows = 0;
    CHECK_OK(manifest_list_inherit(memory, given, &snapshot, &list, &added_rows));
    CHECK_INT(added_rows, 30);
    CHECK_INT(list.items[0]->first_row_id, 1000);
    CHECK(!HAS(list.items[1], first_row_id) && list.items[2] == numbered);
    CHECK_INT(list.items[3]->first_row_id, 1015);
    CHECK(slice_equal(write_list(memory, given, snapshot), write_list(memory, list, snapshot)));
}

TEST(refuses_entries_that_the_snapshot_cannot_hold) {
    manifest_list list = read_list(memory, fixture(memory, "list-v1-deflate"));
    CHECK_FAILS(inherit(memory, list, 2, &list), INVALID_ARGUMENT,
                "carried.avro: added_files_count is required in table format 2");
    ApiManifestFile *entry = new_entry(memory);
    SET(entry, added_snapshot_id, 41);
    CHECK_FAILS(inherit(memory, LIST(entry), 2, &list), INVALID_ARGUMENT, "another snapshot added");
    SET(entry, sequence_number, 9);
    CHECK_FAILS(inherit(memory, LIST(entry), 2, &list), INVALID_ARGUMENT, "ahead of the snapshot");
    entry = new_entry(memory);
    SET(entry, added_rows_count, INT64_MAX);
    CHECK_FAILS(inherit(memory, LIST(entry), 3, &list), INVALID_ARGUMENT, "past 64 bits");
}

#define CHECK_INVALID(change, format, message)                                            \
    do {                                                                                  \
        ApiManifestFile *entry = new_entry(memory);                                       \
        change;                                                                           \
        CHECK_FAILS(manifest_file_validate(entry, format, 1), INVALID_ARGUMENT, message); \
    } while (0)

TEST(validation_names_the_field_at_fault) {
    CHECK_INVALID(entry->manifest_path = "", 2, "manifest_path is empty");
    CHECK_INVALID(entry->manifest_path = "a\nb", 2, "manifest_path holds a control character");
    CHECK_INVALID(entry->manifest_length = 0, 2, "file:/m.avro: manifest_length");
    CHECK_INVALID(entry->partition_spec_id = -1, 2, "partition_spec_id");
    CHECK_INVALID(entry->content = 7, 2, "content is neither");
    CHECK_INVALID(entry->content = DELETES, 1, "need table format 2");
    CHECK_INVALID(entry->optional_deleted_rows_count_case = 0, 2, "deleted_rows_count is required");
    CHECK_INVALID(SET(entry, added_rows_count, -1), 1, "added_rows_count is negative");
    CHECK_INVALID(SET(entry, sequence_number, -2), 2, "sequence_number is negative");
    CHECK_INVALID(SET(entry, min_sequence_number, -2), 2, "min_sequence_number is negative");
    CHECK_INVALID(SET(entry, sequence_number, 1), 2, "added_snapshot_id is required");
    CHECK_INVALID(SET(entry, first_row_id, 0), 2, "first_row_id is only for");
    CHECK_INVALID(SET(entry, first_row_id, -1), 3, "first_row_id is negative");
    CHECK_INVALID(entry->partitions = PROTO_NEW(memory, ApiPartitionSummaries), 2,
                  "summarises 0 fields, but spec 0 has 1");
}

TEST(validation_accepts_new_and_carried_entries) {
    CHECK_OK(manifest_file_validate(new_entry(memory), 3, 1));
    CHECK_OK(manifest_file_validate(carried_entry(memory), 2, 0));
    manifest_list old = read_list(memory, fixture(memory, "list-v1-deflate"));
    CHECK_OK(manifest_file_validate(old.items[0], 1, 2));
    CHECK_OK(manifest_file_validate(old.items[1], 1, 2));
}

/* The entries in a damaged file, or -1 if it is refused. */
static int64_t count_entries(slice file, bool is_list) {
    SCOPED(arena_release) arena scratch = {0};
    file = arena_copy(&scratch, file);
    manifest_list list = {0};
    text_list paths = {0};
    SCOPED(status_release)
    status result = is_list ? manifest_list_read(&scratch, file, &list)
                            : manifest_read_live_paths(&scratch, file, &paths);
    CHECK(!failed(result) || reason_code(result.reason) == CODE_INVALID_ARGUMENT);
    return failed(result) ? -1 : (int64_t)(list.count + paths.count);
}

/* Lists differ only in their blocks, so most of them are swept only in their last `span` bytes. */
static void sweep(slice file, size_t span, bool is_list) {
    uint8_t *bytes = (uint8_t *)file.data;
    for (size_t at = file.size - MIN(span, file.size); at < file.size; at++) {
        /* Avro has no end mark, so a cut after the header or a block goes unnoticed. */
        bool after_marker = at >= 16 && memcmp(&bytes[at - 16], &bytes[file.size - 16], 16) == 0;
        CHECK_INT(count_entries(slice_part(file, 0, at), is_list) >= 0, after_marker);
        uint8_t bit = (uint8_t)(1U << (at % 8));
        bytes[at] ^= bit;
        CHECK(count_entries(file, is_list) <= 3);
        bytes[at] ^= bit;
    }
}

TEST(survives_cuts_and_flipped_bits) {
    for (size_t i = 0; i < COUNT_OF(LISTS_V2); i++) {
        sweep(fixture(memory, LISTS_V2[i]), i == 0 ? SIZE_MAX : 400, true);
    }
    sweep(fixture(memory, "manifest-v2"), 1000, false);
}
