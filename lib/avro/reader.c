#include "lib/avro/avro.h"
#include "lib/avro/binary.h"
#include "lib/avro/codec.h"
#include "lib/avro/row.h"

/* Real files stay near two, which is a union and its null. */
enum { VALUES_PER_BYTE_MAX = 4, VALUES_FOR_FREE = 4096 };

typedef struct {
    slice schema;
    slice codec;
    slice sync_marker;
} header;

typedef struct {
    const avro_plan *plan;
    avro_codec expand;
    slice sync_marker;
    size_t inflated_bytes_left;
    avro_decoder decoder;
    avro_visitor visit;
    void *context;
} reader;

static status take_metadata(slice *input, header *out) {
    for (int64_t left = 0;; left--) {
        if (left == 0) {
            TRY(avro_take_item_count(input, &left));
        }
        if (left == 0) {
            return OK;
        }
        slice key = {0};
        slice value = {0};
        TRY(avro_take_bytes(input, &key));
        TRY(avro_take_bytes(input, &value));
        if (slice_equal(key, slice_of_text("avro.schema"))) {
            out->schema = value;
        } else if (slice_equal(key, slice_of_text("avro.codec"))) {
            out->codec = value;
        }
    }
}

static status take_header(slice *input, header *out) {
    *out = (header){.codec = slice_of_text("null")};
    TRY(take_metadata(input, out));
    REQUIRE(out->schema.size > 0, INVALID_ARGUMENT, "avro.schema is missing");
    return avro_take_fixed(input, sizeof(uuid), &out->sync_marker);
}

static status plan_rows(arena *memory, slice schema, const avro_record *record,
                        const avro_plan **out) {
    const avro_type *written = NULL;
    TRY(avro_schema_parse(memory, schema, &written));
    return avro_plan_make(memory, written, record, out);
}

static status visit_row(reader *file) {
    SCOPED(arena_release) arena scratch = {0};
    const avro_value *row = NULL;
    TRY(avro_decode_row(&scratch, &file->decoder, file->plan, &row));
    return file->visit(file->context, row);
}

static status read_block(reader *file, slice *input, buffer *inflated) {
    int64_t row_count = 0;
    slice block = {0};
    slice sync_marker = {0};
    TRY(avro_take_long(input, &row_count));
    REQUIRE(row_count >= 0, INVALID_ARGUMENT, "the row count is negative");
    TRY(avro_take_bytes(input, &block));
    TRY(avro_take_fixed(input, sizeof(uuid), &sync_marker));
    REQUIRE(slice_equal(sync_marker, file->sync_marker), INVALID_ARGUMENT,
            "the sync marker is not the file's");

    inflated->size = 0;
    TRY(file->expand(block, file->inflated_bytes_left, inflated));
    file->inflated_bytes_left -= inflated->size;
    file->decoder.input = buffer_slice(inflated);
    file->decoder.values_left += VALUES_PER_BYTE_MAX * inflated->size;
    for (int64_t i = 0; i < row_count; i++) {
        TRY(visit_row(file));
    }
    REQUIRE(file->decoder.input.size == 0, INVALID_ARGUMENT, "data follows the last row");
    return OK;
}

status avro_read(slice file, const avro_record *record, size_t inflated_bytes_max,
                 avro_visitor visit, void *context) {
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(slice_starts_with(file, slice_of_text(AVRO_MAGIC)), INVALID_ARGUMENT,
            "not an Avro file");
    slice input = slice_from(file, strlen(AVRO_MAGIC));
    header head = {0};
    TRY(status_wrap(take_header(&input, &head), "Avro header"));

    reader blocks = {.sync_marker = head.sync_marker,
                     .inflated_bytes_left = inflated_bytes_max,
                     .decoder.values_left = VALUES_FOR_FREE,
                     .visit = visit,
                     .context = context};
    TRY(status_wrap(avro_codec_find(arena_text_from(&scratch, head.codec), &blocks.expand),
                    "Avro header"));
    TRY(status_wrap(plan_rows(&scratch, head.schema, record, &blocks.plan), "Avro schema"));

    SCOPED(buffer_release) buffer inflated = {0};
    while (input.size > 0) {
        size_t offset = file.size - input.size;
        TRY(status_wrap(read_block(&blocks, &input, &inflated), "Avro block at offset %zu",
                        offset));
    }
    return OK;
}
