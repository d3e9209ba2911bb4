#include "lib/avro/binary.h"

enum { GROUP_BITS = 7, GROUP_MASK = 0x7f, MORE_FOLLOWS = 0x80, LAST_GROUP_SHIFT = 63 };

status avro_take_long(slice *input, int64_t *out) {
    uint64_t zigzag = 0;
    for (size_t i = 0; i < input->size; i++) {
        uint8_t byte = input->data[i];
        size_t shift = i * GROUP_BITS;
        REQUIRE(shift < LAST_GROUP_SHIFT || byte <= 1, INVALID_ARGUMENT,
                "a number has more than 64 bits");
        zigzag |= (uint64_t)(byte & GROUP_MASK) << shift;
        if ((byte & MORE_FOLLOWS) == 0) {
            *out = (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
            *input = slice_from(*input, i + 1);
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT, "the data is cut short");
}

status avro_take_fixed(slice *input, int64_t size, slice *out) {
    REQUIRE(size >= 0, INVALID_ARGUMENT, "a length is negative");
    REQUIRE((uint64_t)size <= input->size, INVALID_ARGUMENT, "the data is cut short");
    *out = slice_part(*input, 0, (size_t)size);
    *input = slice_from(*input, (size_t)size);
    return OK;
}

status avro_take_bytes(slice *input, slice *out) {
    int64_t size = 0;
    TRY(avro_take_long(input, &size));
    return avro_take_fixed(input, size, out);
}

status avro_take_item_count(slice *input, int64_t *out) {
    TRY(avro_take_long(input, out));
    if (*out >= 0) {
        return OK;
    }
    /* A negated count is followed by the block's size in bytes. */
    REQUIRE(*out != INT64_MIN, INVALID_ARGUMENT, "an item count is out of range");
    *out = -*out;
    int64_t size = 0;
    return avro_take_long(input, &size);
}

void avro_put_long(buffer *out, int64_t number) {
    uint64_t zigzag = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    uint8_t *at = buffer_reserve(out, LAST_GROUP_SHIFT / GROUP_BITS + 1);
    for (; zigzag > GROUP_MASK; zigzag >>= GROUP_BITS) {
        *at++ = (uint8_t)(zigzag | MORE_FOLLOWS);
    }
    *at++ = (uint8_t)zigzag;
    out->size = (size_t)(at - out->data);
}

void avro_put_bytes(buffer *out, slice bytes) {
    avro_put_long(out, (int64_t)bytes.size);
    buffer_append(out, bytes);
}
