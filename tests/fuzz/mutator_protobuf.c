/* It knows no schema: whatever reads as a message is taken for one. */
#include "tests/fuzz/mutator.h"

enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5, TYPE_BITS = 3, TYPE_MASK = 7 };
enum { FIELD_NUMBER_MAX = 32, GROWTH_MAX = 32 };

typedef struct {
    uint64_t tag;
    uint64_t number; /* Of a varint. */
    slice bytes;     /* Of the rest. */
} field;

static bool take_varint(slice *rest, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < MIN(rest->size, 10); i++) {
        *out |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
        if (rest->data[i] < 0x80) {
            *rest = slice_from(*rest, i + 1);
            return true;
        }
    }
    return false;
}

static bool take_field(slice *rest, field *out) {
    *out = (field){0};
    if (!take_varint(rest, &out->tag) || out->tag >> TYPE_BITS == 0 ||
        out->tag >> TYPE_BITS > FIELD_NUMBER_MAX) {
        return false;
    }
    uint64_t type = out->tag & TYPE_MASK;
    uint64_t size = type == FIXED64 ? 8 : 4;
    if (type == VARINT) {
        return take_varint(rest, &out->number);
    }
    if (!(type == SIZED ? take_varint(rest, &size) : type == FIXED64 || type == FIXED32) ||
        size > rest->size) {
        return false;
    }
    out->bytes = slice_part(*rest, 0, size);
    *rest = slice_from(*rest, size);
    return true;
}

static void put_varint(buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        buffer_append_byte(out, (uint8_t)(number | 0x80));
    }
    buffer_append_byte(out, (uint8_t)number);
}

static void put_field(buffer *out, field value) {
    put_varint(out, value.tag);
    if ((value.tag & TYPE_MASK) == VARINT) {
        put_varint(out, value.number);
        return;
    }
    if ((value.tag & TYPE_MASK) == SIZED) {
        put_varint(out, value.bytes.size);
    }
    buffer_append(out, value.bytes);
}

static field changed(arena *memory, random_source *random, field value) {
    bool is_sized = (value.tag & TYPE_MASK) == SIZED;
    buffer inner = {0};
    if ((value.tag & TYPE_MASK) == VARINT) {
        value.number = random_below(random, 2) ? value.number + random_below(random, 5) - 2
                                               : (uint64_t)random_edgy(random);
    } else if (is_sized && mutate_protobuf(memory, random, value.bytes, &inner)) {
        value.bytes = arena_adopt(memory, &inner);
    } else {
        size_t room = value.bytes.size + (is_sized ? GROWTH_MAX : 0);
        uint8_t *copy =
            memcpy(ARENA_ARRAY(memory, uint8_t, room), value.bytes.data, value.bytes.size);
        size_t size = LLVMFuzzerMutate(copy, value.bytes.size, room);
        value.bytes = (slice){copy, is_sized ? size : room};
    }
    return value;
}

bool mutate_protobuf(arena *memory, random_source *random, slice input, buffer *out) {
    field *fields = NULL;
    size_t count = 0;
    for (slice rest = input; rest.size > 0;) {
        ARENA_PUSH(memory, fields, count, (field){0});
        if (!take_field(&rest, &fields[count - 1])) {
            return false;
        }
    }
    if (count == 0) {
        return false;
    }
    size_t chosen = random_below(random, count);
    size_t action = random_below(random, 32);
    for (size_t i = 0; i < count; i++) {
        field value = fields[i];
        uint64_t other_tag = (1 + random_below(random, FIELD_NUMBER_MAX / (1 + i % 4)))
                             << TYPE_BITS;
        if (i != chosen) {
            put_field(out, value);
        } else if (action == 0) {
            put_field(out, value);
            put_field(out, changed(memory, random, value));
        } else if (action == 1) {
            put_field(out, value);
            put_field(out, (field){other_tag | (random_below(random, 2) ? VARINT : SIZED), 1, {0}});
        } else if (action == 2) {
            value.tag = other_tag | (value.tag & TYPE_MASK);
            put_field(out, value);
        } else if (action > 4) { /* Else it is left out. */
            put_field(out, changed(memory, random, value));
        }
    }
    return true;
}
