#include "cli/inspect/wire.h"

enum { VARINT_BYTES_MAX = 10, TAG_BYTES_MAX = 5, TYPE_BITS = 3 };

/* Returns its size, or 0 if it doesn't end in time. */
static size_t read_varint(slice bytes, size_t size_max, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < MIN(bytes.size, size_max); i++) {
        *out |= (uint64_t)(bytes.data[i] & 0x7F) << (7 * i);
        if (bytes.data[i] < 0x80) {
            return i + 1;
        }
    }
    return 0;
}

static size_t read_fixed(slice bytes, size_t size, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < MIN(bytes.size, size); i++) {
        *out |= (uint64_t)bytes.data[i] << (8 * i);
    }
    return size <= bytes.size ? size : 0;
}

static size_t read_integer(slice bytes, ProtobufCWireType type, uint64_t *out) {
    switch (type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return read_varint(bytes, VARINT_BYTES_MAX, out);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return read_varint(bytes, TAG_BYTES_MAX, out);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return read_fixed(bytes, sizeof(uint64_t), out);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return read_fixed(bytes, sizeof(uint32_t), out);
    default:
        return 0;
    }
}

bool wire_next_value(slice *rest, ProtobufCWireType type, wire_field *out) {
    *out = (wire_field){.type = type};
    size_t size = read_integer(*rest, type, &out->integer);
    if (size == 0) {
        return false;
    }
    out->payload = slice_part(*rest, 0, size);
    if (type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        out->is_cut = out->integer > rest->size - size;
        out->payload = slice_part(*rest, size, MIN(out->integer, rest->size - size));
        size += out->payload.size;
    }
    out->whole = slice_part(*rest, 0, size);
    *rest = slice_from(*rest, size);
    return true;
}

bool wire_next(slice *rest, wire_field *out) {
    uint64_t tag = 0;
    size_t tag_size = read_varint(*rest, TAG_BYTES_MAX, &tag);
    slice after = slice_from(*rest, tag_size);
    if (tag_size == 0 || tag >> TYPE_BITS == 0 || tag > UINT32_MAX ||
        !wire_next_value(&after, (ProtobufCWireType)(tag % (1 << TYPE_BITS)), out)) {
        return false;
    }
    out->number = (uint32_t)(tag >> TYPE_BITS);
    out->whole = slice_part(*rest, 0, tag_size + out->whole.size);
    *rest = after;
    return true;
}

ProtobufCWireType wire_type_of(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_SFIXED32:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_FLOAT:
        return PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return PROTOBUF_C_WIRE_TYPE_64BIT;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    default:
        return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

static bool seek(slice *rest, const ProtobufCFieldDescriptor *wanted, wire_field *out) {
    while (wanted != NULL && wire_next(rest, out)) {
        if (out->number == wanted->id && out->type == wire_type_of(wanted->type)) {
            return true;
        }
    }
    return false;
}

bool wire_find(slice message, const ProtobufCMessageDescriptor *type, const char *name,
               wire_field *out) {
    return seek(&message, protobuf_c_message_descriptor_get_field_by_name(type, name), out);
}

size_t wire_count(slice message, const ProtobufCMessageDescriptor *type, const char *name) {
    const ProtobufCFieldDescriptor *wanted =
        protobuf_c_message_descriptor_get_field_by_name(type, name);
    size_t count = 0;
    for (wire_field each; seek(&message, wanted, &each);) {
        count++;
    }
    return count;
}
