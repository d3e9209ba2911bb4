/* Avro containers: as manifest lists, as manifests, and with a schema and rows given apart. */
#include "lib/avro/avro.h"

#include "lib/iceberg/manifest_list.h"
#include "tests/fuzz/fuzz.h"

static const avro_field POINT_FIELDS[] = {
    {.id = 10, .name = "x", .kind = AVRO_INT},
    {.id = 11, .name = "on", .kind = AVRO_BOOLEAN, .optional = true},
};
static const avro_record POINT = {"point", POINT_FIELDS, COUNT_OF(POINT_FIELDS)};
static const avro_field ROW_FIELDS[] = {
    {.id = 1, .name = "n", .kind = AVRO_LONG, .optional = true, .alias = "m"},
    {.id = 2, .name = "s", .kind = AVRO_STRING, .optional = true},
    {.id = 3, .name = "b", .kind = AVRO_BYTES, .optional = true},
    {.id = 4, .name = "r", .kind = AVRO_RECORD, .optional = true, .record = &POINT},
    {.id = 5, .name = "a", .kind = AVRO_RECORD_ARRAY, .optional = true, .record = &POINT},
};
static const avro_record ROW = {"row", ROW_FIELDS, COUNT_OF(ROW_FIELDS)};

static status encode_row(void *out, const avro_value *row) {
    CHECK(!row[1].present || text_is_valid(row[1].bytes));
    avro_encode_row(&ROW, row, out);
    return OK;
}

static void append_sized(buffer *out, slice bytes) {
    size_t zigzag = 2 * bytes.size;
    for (; zigzag >= 0x80; zigzag >>= 7) {
        buffer_append_byte(out, (uint8_t)(zigzag | 0x80));
    }
    buffer_append_byte(out, (uint8_t)zigzag);
    buffer_append(out, bytes);
}

/* A change to a schema inside a file nearly always spoils the length before it, so this takes
 * "SCHEMA\nROW" and adds the container. */
static slice contained(arena *memory, slice schema, slice row) {
    const uuid marker = {{7}};
    buffer out = {0};
    buffer_append_text(&out, "Obj\1\2");
    append_sized(&out, slice_of_text("avro.schema"));
    append_sized(&out, schema);
    buffer_append_byte(&out, 0);
    buffer_append(&out, SLICE_OF(marker));
    buffer_append_byte(&out, 2);
    append_sized(&out, row);
    buffer_append(&out, SLICE_OF(marker));
    return arena_adopt(memory, &out);
}

/* A list that was read and can be written comes back with the entries that were written. */
static void check_rewritten(arena *memory, manifest_list list, int32_t format_version) {
    const manifest_list_snapshot snapshot = {format_version, .snapshot_id = 1,
                                             .sequence_number = format_version > 1 ? 1000 : 0};
    SCOPED(buffer_release) buffer first = {0};
    SCOPED(buffer_release) buffer second = {0};
    if (accepted_as_argument(manifest_list_write(list, &snapshot, (uuid){0}, &first))) {
        manifest_list again = {0};
        CHECK_OK(manifest_list_read(memory, buffer_slice(&first), &again));
        CHECK_INT(again.count, list.count);
        CHECK_OK(manifest_list_write(again, &snapshot, (uuid){0}, &second));
        CHECK(slice_equal(buffer_slice(&first), buffer_slice(&second)));
    }
}

void fuzz_input(arena *memory, slice input) {
    const uint8_t *line_end = memchr(input.data, '\n', input.size);
    if (line_end != NULL && input.data[0] == '{') {
        size_t length = (size_t)(line_end - input.data);
        input = contained(memory, slice_part(input, 0, length), slice_from(input, length + 1));
    }
    SCOPED(buffer_release) buffer rows = {0};
    accepted_as_argument(avro_read(input, &ROW, MIB, encode_row, &rows));
    accepted_as_argument(manifest_read_live_paths(memory, input, &(text_list){0}));
    manifest_list list = {0};
    if (accepted_as_argument(manifest_list_read(memory, input, &list))) {
        check_rewritten(memory, list, 1 + (int32_t)(input.size % 3));
    }
}

/* The script adds the unit tests' files, which have every codec. */
void fuzz_make_seeds(UNUSED arena *memory) {
    fuzz_seed_text("{'type':'record','name':'r','fields':[{'name':'m','type':['null','int']},"
                   "{'name':'s','field-id':2,'type':'string'},{'name':'r','type':{'type':'record',"
                   "'name':'p','namespace':'q','fields':[{'name':'x','type':'int'}]}},"
                   "{'name':'a','type':{'type':'array','items':'q.p'}}]}\n\2\4\2z\6\2\2");
    fuzz_seed_text("{'type':'record','name':'r','fields':[{'name':'f','type':{'type':'fixed',"
                   "'name':'f','size':2}},{'name':'e','type':{'type':'enum','name':'e','symbols':"
                   "['a','b']}},{'name':'d','type':['r','double','float']},"
                   "{'name':'v','type':{'type':'map','values':'boolean'}}]}\nab\2\4abcd\1\6\2k\1");
    fuzz_seed_text("{'type':'record','name':'e','fields':[{'name':'status','type':'int'},"
                   "{'name':'data_file','type':{'type':'record','name':'d','fields':["
                   "{'name':'file_path','type':'string'}]}}]}\n\2\2p");
    fuzz_seed_text("{'type':'record','name':'l','fields':[{'name':'manifest_path','type':'string'},"
                   "{'name':'manifest_length','type':'long'},{'name':'partition_spec_id','type':"
                   "'int'},{'name':'added_snapshot_id','type':'long'}]}\n\2p\2\2\2");
}
