#include "lib/avro/codec.h"

#include <bzlib.h>
#include <endian.h>
#include <limits.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

enum { CHUNK_BYTES = 64 * 1024 };

DEFINE_SCOPED(z_stream, inflateEnd)
DEFINE_SCOPED(bz_stream, BZ2_bzDecompressEnd)
DEFINE_SCOPED(ZSTD_DCtx, ZSTD_freeDCtx)

static status check_size(size_t size, size_t size_max) {
    REQUIRE(size <= MIN(size_max, UINT_MAX), LIMIT_EXCEEDED, "the file holds too much data");
    return OK;
}

static status damaged(const char *codec) {
    return FAIL(INVALID_ARGUMENT, "the %s data is damaged", codec);
}

static status expand_null(slice block, size_t size_max, buffer *out) {
    TRY(check_size(block.size, size_max));
    buffer_append(out, block);
    return OK;
}

/* Bytes after the stream's end are allowed: Python's writers leave part of a zlib trailer there. */
static status expand_deflate(slice block, size_t size_max, buffer *out) {
    TRY(check_size(block.size, UINT_MAX));
    z_stream state = {.next_in = (Bytef *)block.data, .avail_in = (uInt)block.size};
    REQUIRE(inflateInit2(&state, -MAX_WBITS) == Z_OK, INTERNAL, "zlib did not start");
    SCOPED(inflateEnd) z_stream *stream = &state;
    int result = Z_OK;
    while (result == Z_OK) {
        stream->next_out = buffer_reserve(out, CHUNK_BYTES);
        stream->avail_out = CHUNK_BYTES;
        result = inflate(stream, Z_NO_FLUSH);
        out->size += CHUNK_BYTES - stream->avail_out;
        TRY(check_size(out->size, size_max));
    }
    return result == Z_STREAM_END ? OK : damaged("deflate");
}

static status expand_bzip2(slice block, size_t size_max, buffer *out) {
    TRY(check_size(block.size, UINT_MAX));
    bz_stream state = {.next_in = (char *)block.data, .avail_in = (unsigned)block.size};
    REQUIRE(BZ2_bzDecompressInit(&state, 0, 0) == BZ_OK, INTERNAL, "bzip2 did not start");
    SCOPED(BZ2_bzDecompressEnd) bz_stream *stream = &state;
    int result = BZ_OK;
    while (result == BZ_OK && stream->avail_out == 0) {
        stream->next_out = (char *)buffer_reserve(out, CHUNK_BYTES);
        stream->avail_out = CHUNK_BYTES;
        result = BZ2_bzDecompress(stream);
        out->size += CHUNK_BYTES - stream->avail_out;
        TRY(check_size(out->size, size_max));
    }
    return result == BZ_STREAM_END ? OK : damaged("bzip2");
}

static status expand_zstandard(slice block, size_t size_max, buffer *out) {
    SCOPED(ZSTD_freeDCtx) ZSTD_DCtx *stream = ZSTD_createDCtx();
    REQUIRE(stream != NULL, INTERNAL, "zstandard did not start");
    ZSTD_inBuffer input = {block.data, block.size, 0};
    for (;;) {
        ZSTD_outBuffer output = {buffer_reserve(out, CHUNK_BYTES), CHUNK_BYTES, 0};
        size_t wanted = ZSTD_decompressStream(stream, &output, &input);
        out->size += output.pos;
        TRY(check_size(out->size, size_max));
        bool consumed = input.pos == input.size;
        if (consumed && wanted == 0) {
            return OK;
        }
        if (ZSTD_isError(wanted) || (consumed && output.pos < output.size)) {
            return damaged("zstandard");
        }
    }
}

/* The block ends with the big-endian CRC-32 of what it expands to. */
static status expand_snappy(slice block, size_t size_max, buffer *out) {
    uint32_t checksum = 0;
    if (block.size < sizeof checksum) {
        return damaged("snappy");
    }
    const char *packed = (const char *)block.data;
    size_t packed_size = block.size - sizeof checksum;
    memcpy(&checksum, packed + packed_size, sizeof checksum);

    size_t size = 0;
    if (snappy_uncompressed_length(packed, packed_size, &size) != SNAPPY_OK) {
        return damaged("snappy");
    }
    TRY(check_size(size, size_max));
    uint8_t *bytes = buffer_reserve(out, size);
    if (snappy_uncompress(packed, packed_size, (char *)bytes, &size) != SNAPPY_OK) {
        return damaged("snappy");
    }
    REQUIRE(crc32_z(0, bytes, size) == be32toh(checksum), INVALID_ARGUMENT,
            "the snappy data does not match its checksum");
    out->size = size;
    return OK;
}

static const struct {
    const char *name;
    avro_codec expand;
} CODECS[] = {
    {"null", expand_null},   {"deflate", expand_deflate},     {"snappy", expand_snappy},
    {"bzip2", expand_bzip2}, {"zstandard", expand_zstandard},
};

status avro_codec_find(const char *name, avro_codec *out) {
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        if (text_equal(name, CODECS[i].name)) {
            *out = CODECS[i].expand;
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT, "the codec \"%s\" is not supported", name);
}
