#include "lib/avro/avro.h"

#include <bzlib.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/unit/harness.h"

#define BYTES(literal) ((slice){(const uint8_t *)(literal), sizeof(literal) - 1})
#define SYNC "0123456789abcdef"
/* Schemas here are written with ' for ". */
#define ID_FIELD "{'name':'id','type':'long','field-id':1}"
#define RECORD_OF(fields) "{'type':'record','name':'row','fields':[" fields "]}"
#define ID_AFTER(type) RECORD_OF("{'name':'other','type':" type "}," ID_FIELD)
#define HUGE_COUNT "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01"

static const avro_field PART_FIELDS[] = {{4, "flag", AVRO_BOOLEAN, .optional = true}};
static const avro_record PART = {"part", PART_FIELDS, COUNT_OF(PART_FIELDS)};
enum { ID, LABEL, PARTS, SMALL, ONE_PART };
static const avro_field FIELDS[] = {
    [ID] = {1, "id", AVRO_LONG, .alias = "old_id"},
    [LABEL] = {2, "label", AVRO_STRING, .optional = true},
    [PARTS] = {3, "parts", AVRO_RECORD_ARRAY, true, .record = &PART, .element_id = 9},
    [SMALL] = {5, "small", AVRO_INT, .optional = true},
    [ONE_PART] = {6, "one_part", AVRO_RECORD, true,
                  .record = &(avro_record){"one", PART_FIELDS, 1}},
};
static const avro_record ROW = {"row", FIELDS, COUNT_OF(FIELDS)};

static void put_count(buffer *out, size_t count) {
    for (count *= 2; count > 0x7f; count >>= 7) {
        buffer_append_byte(out, (uint8_t)(count | 0x80));
    }
    buffer_append_byte(out, (uint8_t)count);
}

static void put_sized(buffer *out, slice bytes) {
    put_count(out, bytes.size);
    buffer_append(out, bytes);
}

static slice file_with(arena *memory, const char *schema, const char *codec, size_t block_count,
                       size_t row_count, slice block) {
    char *json = arena_text(memory, schema);
    for (char *quote = strchr(json, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    buffer out = {0};
    buffer_append_text(&out, "Obj\x01\x04");
    const char *const metadata[] = {"avro.schema", json, "avro.codec", codec};
    for (size_t i = 0; i < COUNT_OF(metadata); i++) {
        put_sized(&out, slice_of_text(metadata[i]));
    }
    buffer_append(&out, BYTES("\0" SYNC));
    for (size_t i = 0; i < block_count; i++) {
        put_count(&out, row_count);
        put_sized(&out, block);
        buffer_append_text(&out, SYNC);
    }
    return arena_adopt(memory, &out);
}

static status describe_row(void *out, const avro_value *row) {
    buffer_printf(out, "%" PRId64, row[ID].number);
    if (row[LABEL].present) {
        buffer_append_byte(out, '=');
        buffer_append(out, row[LABEL].bytes);
    }
    for (size_t i = 0; i < row[PARTS].count; i++) {
        buffer_append_byte(out, row[PARTS].rows[i].number != 0 ? '+' : '-');
    }
    buffer_append_text(out,
                       row[ONE_PART].present && row[ONE_PART].rows[0].number != 0 ? "!;" : ";");
    return OK;
}

static status read_file(slice file) {
    SCOPED(buffer_release) buffer out = {0};
    return avro_read(file, &ROW, MIB, describe_row, &out);
}

static const char *describe_file(arena *memory, slice file) {
    buffer out = {0};
    CHECK_OK(avro_read(file, &ROW, MIB, describe_row, &out));
    return (const char *)arena_adopt(memory, &out).data;
}

static slice one_row(arena *memory, const char *schema, slice row) {
    return file_with(memory, schema, "null", 1, 1, row);
}

#define CHECK_READS(schema, row, expected) \
    CHECK_TEXT(describe_file(memory, one_row(memory, schema, BYTES(row))), expected)
#define CHECK_REFUSES(schema, row, why, message) \
    CHECK_FAILS(read_file(one_row(memory, schema, BYTES(row))), why, message)

TEST(reads_what_it_writes) {
    const avro_value flags[] = {{true, .number = 1}, {true, .number = 0}};
    const avro_value rows[][COUNT_OF(FIELDS)] = {
        {{true, .number = INT64_MIN},
         {true, .bytes = BYTES("é")},
         {true, .rows = flags, .count = 2}},
        {{true, .number = INT64_MAX}, {.present = true}, {.present = true}},
        {{true, .number = -1}, [ONE_PART] = {true, .rows = flags}},
    };
    SCOPED(buffer_release) buffer encoded = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        avro_encode_row(&ROW, rows[i], &encoded);
    }
    SCOPED(buffer_release) buffer file = {0};
    avro_write(&ROW, (properties){0}, (uuid){{1}}, buffer_slice(&encoded), COUNT_OF(rows), &file);
    CHECK_TEXT(describe_file(memory, buffer_slice(&file)),
               "-9223372036854775808=é+-;9223372036854775807=;-1!;");
}

TEST(writes_the_bytes_that_the_specification_gives) {
    const avro_record record = {"row", FIELDS, 1};
    SCOPED(buffer_release) buffer file = {0};
    uuid sync_marker = {0};
    CHECK(uuid_from_bytes(BYTES(SYNC), &sync_marker));
    avro_write(&record, PROPERTIES(memory, {"k", "v"}), sync_marker, BYTES("\x54"), 1, &file);
    CHECK(slice_equal(buffer_slice(&file),
                      BYTES("Obj\x01\x06\024avro.codec\x08null\026avro.schema\xa4\x01"
                            "{\"type\":\"record\",\"name\":\"row\",\"fields\":["
                            "{\"name\":\"id\",\"type\":\"long\",\"field-id\":1}]}"
                            "\x02k\x02v\0" SYNC "\x02\x02\x54" SYNC)));
}

TEST(reads_every_block) {
    const char *schema = RECORD_OF(ID_FIELD);
    CHECK_TEXT(describe_file(memory, file_with(memory, schema, "null", 0, 0, BYTES(""))), "");
    CHECK_TEXT(describe_file(memory, file_with(memory, schema, "null", 2, 0, BYTES(""))), "");
    CHECK_TEXT(describe_file(memory, file_with(memory, schema, "null", 2, 2, BYTES("\x02\x03"))),
               "1;-2;1;-2;");
}

TEST(matches_by_id_and_else_by_name) {
    CHECK_READS(RECORD_OF("{'name':'id','type':'long','field-id':77},"
                          "{'name':'renamed','type':'long','field-id':1}"),
                "\x02\x04", "2;");
    CHECK_READS(RECORD_OF("{'name':'label','type':'string'},{'name':'id','type':'int'}"),
                "\x02x\x06", "3=x;");
    CHECK_READS(RECORD_OF("{'name':'old_id','type':{'type':'long','logicalType':'x'}}"), "\x08",
                "4;");
}

TEST(takes_null_from_either_side_of_a_union) {
    CHECK_READS(RECORD_OF(ID_FIELD ",{'name':'label','type':['string','null']}"), "\x02\0\x02x",
                "1=x;");
    CHECK_READS(RECORD_OF(ID_FIELD ",{'name':'label','type':['string','null']}"), "\x02\x02", "1;");
    CHECK_READS(RECORD_OF(ID_FIELD ",{'name':'label','type':'null'}"), "\x02", "1;");
}

TEST(skips_fields_of_every_type) {
    CHECK_READS(ID_AFTER("'null'"), "\x54", "42;");
    CHECK_READS(ID_AFTER("'boolean'"), "\x01\x54", "42;");
    CHECK_READS(ID_AFTER("'int'"), "\x80\x01\x54", "42;");
    CHECK_READS(ID_AFTER("'float'"), "1234\x54", "42;");
    CHECK_READS(ID_AFTER("'double'"), "12345678\x54", "42;");
    CHECK_READS(ID_AFTER("'bytes','default':'\\u0000'"), "\x04\0\xff\x54", "42;");
    CHECK_READS(ID_AFTER("{'type':'fixed','name':'f','size':3}"), "123\x54", "42;");
    CHECK_READS(ID_AFTER("{'type':'enum','name':'e','symbols':['A','B']}"), "\x02\x54", "42;");
    CHECK_READS(ID_AFTER("['int','string','null']"), "\x02\x02x\x54", "42;");
    CHECK_READS(ID_AFTER("{'type':'map','values':'int'}"), "\x02\x02k\x08\0\x54", "42;");
    /* Two blocks, the first with a negated count and its size. */
    CHECK_READS(ID_AFTER("{'type':'array','items':'int'}"), "\x03\x04\x08\x08\x02\x08\0\x54",
                "42;");
}

TEST(resolves_named_types_in_their_namespaces) {
    CHECK_READS("{'type':'record','name':'row','namespace':'a','fields':["
                "{'name':'w','type':{'type':'fixed','name':'f','size':1}},"
                "{'name':'x','type':{'type':'fixed','name':'b.f','size':2}},"
                "{'name':'y','type':'f'},{'name':'z','type':'b.f'}," ID_FIELD "]}",
                "wxxyzz\x54", "42;");
    CHECK_READS(ID_AFTER("['null','row']"), "\x02\0\x02\x54", "42;");
}

#define WITH_PARTS                                               \
    RECORD_OF(ID_FIELD                                           \
              ",{'name':'parts','type':{'type':'array','items':" \
              "{'type':'record','name':'p','fields':[{'name':'flag','type':'boolean'}]}}}")

TEST(joins_the_blocks_of_an_array) {
    CHECK_READS(WITH_PARTS, "\x02\x05\x06\x01\0\x01\x06\0\0\x01\0", "1+-+--+;");
}

TEST(refuses_a_bad_schema_by_its_fault) {
    const char *const cases[][2] = {
        {"{", "Avro schema: it is not JSON"},
        {"", "avro.schema is missing"},
        {"'long'", "row is not a record"},
        {"{'type':'record','name':'row'}", "no list of fields"},
        {"{'type':'record','fields':[]}", "has no name"},
        {RECORD_OF(""), "id (field id 1) is missing"},
        {RECORD_OF("{'type':'long'}"), "a field has no name"},
        {RECORD_OF(ID_FIELD "," ID_FIELD), "id appears twice"},
        {RECORD_OF("{'name':'id','type':'string'}"), "id has the wrong type"},
        {RECORD_OF("{'name':'id','type':'null'}"), "id has the wrong type"},
        {RECORD_OF("{'name':'id','type':['long','string']}"), "id has the wrong type"},
        {ID_AFTER("'decimal'"), "\"decimal\" is not defined"},
        {ID_AFTER("7"), "a type is missing or malformed"},
        {ID_AFTER("{'type':'fixed','name':'f','size':-1}"), "no valid size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_FAILS(read_file(one_row(memory, cases[i][0], BYTES(""))), INVALID_ARGUMENT,
                    cases[i][1]);
    }
}

TEST(refuses_bad_values_by_their_fault) {
    const char *optional_id = RECORD_OF("{'name':'id','type':['null','long']}");
    CHECK_REFUSES(optional_id, "\0", INVALID_ARGUMENT, "id is null");
    CHECK_REFUSES(optional_id, "\x04", INVALID_ARGUMENT, "no branch 2");
    CHECK_REFUSES(optional_id, "\x01", INVALID_ARGUMENT, "no branch -1");
    CHECK_REFUSES(optional_id, "\x02\x80", INVALID_ARGUMENT, "cut short");
    CHECK_REFUSES(optional_id, "\x02\x02\x02", INVALID_ARGUMENT, "data follows the last row");
    CHECK_REFUSES(optional_id, "\x02\xff" HUGE_COUNT, INVALID_ARGUMENT, "more than 64 bits");

    const char *labelled = RECORD_OF(ID_FIELD ",{'name':'label','type':'string'}");
    CHECK_REFUSES(labelled, "\x02\x02\xff", INVALID_ARGUMENT, "label is not valid text");
    CHECK_REFUSES(labelled, "\x02\x02\0", INVALID_ARGUMENT, "label is not valid text");
    CHECK_REFUSES(labelled, "\x02\x01", INVALID_ARGUMENT, "a length is negative");
    CHECK_REFUSES(labelled, "\x02" HUGE_COUNT, INVALID_ARGUMENT, "cut short");

    CHECK_REFUSES(RECORD_OF(ID_FIELD ",{'name':'small','type':'int'}"), "\x02\x80\x80\x80\x80\x10",
                  INVALID_ARGUMENT, "small does not fit in 32 bits");
    CHECK_REFUSES(WITH_PARTS, "\x02\x02\x07\0", INVALID_ARGUMENT, "flag is not a boolean");
    CHECK_REFUSES(WITH_PARTS, "\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", INVALID_ARGUMENT,
                  "item count is out of range");
}

TEST(refuses_a_bad_container_by_its_fault) {
    CHECK_FAILS(read_file(BYTES("PAR1")), INVALID_ARGUMENT, "not an Avro file");
    CHECK_FAILS(read_file(file_with(memory, RECORD_OF(ID_FIELD), "xz", 0, 0, BYTES(""))),
                INVALID_ARGUMENT, "the codec \"xz\" is not supported");
    slice file = one_row(memory, RECORD_OF(ID_FIELD), BYTES("\x02"));
    ((uint8_t *)file.data)[file.size - 1] ^= 1;
    CHECK_FAILS(read_file(file), INVALID_ARGUMENT,
                arena_printf(memory, "block at offset %zu: the sync marker", file.size - 19));
}

static const char *repeated(arena *memory, const char *piece, size_t count) {
    buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&out, piece);
    }
    return (const char *)arena_adopt(memory, &out).data;
}

TEST(bounds_schemas) {
    const char *deep =
        arena_printf(memory, ID_AFTER("%s'int'%s"),
                     repeated(memory, "{'type':'array','items':", 100), repeated(memory, "}", 100));
    CHECK_REFUSES(deep, "", LIMIT_EXCEEDED, "types nest more than 64 deep");
    const char *long_name =
        arena_printf(memory, ID_AFTER("{'type':'enum','name':'%s'}"), repeated(memory, "n", 300));
    CHECK_REFUSES(long_name, "", LIMIT_EXCEEDED, "name is longer than 256 bytes");
    CHECK_REFUSES(repeated(memory, " ", MIB + 1), "", LIMIT_EXCEEDED, "longer than 1048576 bytes");
}

TEST(bounds_values_that_take_no_bytes) {
    CHECK_REFUSES(ID_AFTER("'row'"), "\x02", LIMIT_EXCEEDED, "values nest more than 64 deep");
    CHECK_REFUSES(ID_AFTER("{'type':'array','items':'null'}"), HUGE_COUNT, LIMIT_EXCEEDED,
                  "too many values");
    CHECK_REFUSES(WITH_PARTS, "\x02" HUGE_COUNT, LIMIT_EXCEEDED, "more than 65536 items");

    /* Each record holds the one before it twice. */
    const char *type = "{'type':'record','name':'r0','fields':[]}";
    for (int i = 1; i <= 50; i++) {
        type = arena_printf(memory,
                            "{'type':'record','name':'r%d','fields':["
                            "{'name':'a','type':%s},{'name':'b','type':'r%d'}]}",
                            i, type, i - 1);
    }
    CHECK_REFUSES(arena_printf(memory, ID_AFTER("%s"), type), "\x02", LIMIT_EXCEEDED,
                  "too many values");
}

static slice pack(arena *memory, const char *codec, slice plain) {
    size_t size = 2 * plain.size + KIB;
    char *out = ARENA_ARRAY(memory, char, size);
    if (text_equal(codec, "deflate")) {
        CHECK_INT(compress((Bytef *)out, &size, plain.data, plain.size), Z_OK);
        return (slice){(uint8_t *)out + 2, size - 6}; /* Without zlib's header and trailer. */
    }
    if (text_equal(codec, "zstandard")) {
        size = ZSTD_compress(out, size, plain.data, plain.size, 1);
    } else if (text_equal(codec, "bzip2")) {
        unsigned written = (unsigned)size;
        CHECK_INT(BZ2_bzBuffToBuffCompress(out, &written, (char *)plain.data, plain.size, 1, 0, 0),
                  BZ_OK);
        size = written;
    } else {
        CHECK_INT(snappy_compress((const char *)plain.data, plain.size, out, &size), SNAPPY_OK);
        uint32_t checksum = htobe32((uint32_t)crc32_z(0, plain.data, plain.size));
        memcpy(out + size, &checksum, sizeof checksum);
        size += sizeof checksum;
    }
    return (slice){(uint8_t *)out, size};
}

static const char *const CODECS[] = {"deflate", "zstandard", "bzip2", "snappy"};

TEST(caps_what_all_blocks_inflate_to) {
    const char *schema = ID_AFTER("{'type':'fixed','name':'f','size':524287}");
    slice half = {ARENA_ARRAY(memory, uint8_t, MIB / 2), MIB / 2};
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        slice block = pack(memory, CODECS[i], half);
        CHECK_TEXT(describe_file(memory, file_with(memory, schema, CODECS[i], 2, 1, block)),
                   "0;0;");
        CHECK_FAILS(read_file(file_with(memory, schema, CODECS[i], 3, 1, block)), LIMIT_EXCEEDED,
                    "too much data");
    }
    CHECK_FAILS(read_file(file_with(memory, schema, "null", 3, 1, half)), LIMIT_EXCEEDED,
                "too much data");
}

TEST(refuses_every_cut_of_a_compressed_block) {
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        slice block = pack(memory, CODECS[i], BYTES("\x02\x04\x06"));
        for (size_t size = 0; size < block.size; size++) {
            slice cut = slice_part(block, 0, size);
            CHECK_FAILS(read_file(file_with(memory, RECORD_OF(ID_FIELD), CODECS[i], 1, 3, cut)),
                        INVALID_ARGUMENT, CODECS[i]);
        }
    }
}

TEST(checks_the_snappy_checksum) {
    slice block = pack(memory, "snappy", BYTES("\x02"));
    ((uint8_t *)block.data)[block.size - 1] ^= 1;
    CHECK_FAILS(read_file(file_with(memory, RECORD_OF(ID_FIELD), "snappy", 1, 1, block)),
                INVALID_ARGUMENT, "does not match its checksum");
}
