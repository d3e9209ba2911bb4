#include "tests/unit/round_trips/generate.h"

void for_each_seed(uint64_t count, void (*check)(generator *)) {
    for (uint64_t seed = 0; seed < count; seed++) {
        SCOPED(arena_release) arena memory = {0};
        harness_note("seed %" PRIu64, seed);
        check(&(generator){&memory, {seed}});
    }
}

size_t any_below(generator *from, size_t bound) {
    return random_below(&from->random, bound);
}

int64_t any_number(generator *from) {
    return random_edgy(&from->random);
}

slice any_bytes(generator *from) {
    size_t size = any_below(from, any_below(from, 8) == 0 ? 300 : 9);
    uint8_t *bytes = ARENA_ARRAY(from->memory, uint8_t, size);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)any_number(from);
    }
    return (slice){bytes, size};
}

const char *any_text(generator *from) {
    static const char *const pieces[] = {
        "a",  "Z",      "0",      "7",    "-",    ".",        "/",
        " ",  "+",      "%",      "&",    "=",    "\"",       "\\",
        "'",  "\n",     "\x01",   "\x7f", "%2F",  "\\u0041",  "é",
        "語", "\u2028", "\ufeff", "😀",    "null", "-m0.avro", "9223372036854775807"};
    buffer text = {0};
    for (size_t left = any_below(from, 6); left > 0; left--) {
        buffer_append_text(&text, ANY_OF(from, pieces));
    }
    return (const char *)arena_adopt(from->memory, &text).data;
}

properties any_properties(generator *from) {
    property pairs[4];
    size_t count = any_below(from, COUNT_OF(pairs) + 1);
    for (size_t i = 0; i < count; i++) {
        pairs[i].key = any_text(from);
        pairs[i].value = any_text(from);
    }
    return properties_from(from->memory, pairs, count);
}

/* Returns the size of the value that it wrote. */
static size_t fill_value(generator *from, const ProtobufCFieldDescriptor *field, void *at) {
#define FILL(type, value) (*(type *)at = (value), sizeof(type))
    const ProtobufCEnumDescriptor *choices = field->descriptor;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return FILL(const char *, any_text(from));
    case PROTOBUF_C_TYPE_BYTES:
        return FILL(ProtobufCBinaryData, proto_bytes(any_bytes(from)));
    case PROTOBUF_C_TYPE_MESSAGE:
        return FILL(void *, any_message(from, field->descriptor));
    case PROTOBUF_C_TYPE_ENUM:
        return FILL(int, choices->values[any_below(from, choices->n_values)].value);
    case PROTOBUF_C_TYPE_BOOL:
        return FILL(protobuf_c_boolean, (int)any_below(from, 2));
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_SFIXED32:
    case PROTOBUF_C_TYPE_FLOAT:
        return FILL(int32_t, (int32_t)any_number(from));
    default:
        return FILL(int64_t, any_number(from));
    }
}

static bool is_map(const ProtobufCFieldDescriptor *field) {
    const ProtobufCMessageDescriptor *entry = field->descriptor;
    return field->type == PROTOBUF_C_TYPE_MESSAGE && entry->n_fields == 2 &&
           text_equal(entry->fields[0].name, "key") && text_ends_with(entry->name, "Entry") &&
           entry->fields[1].type == PROTOBUF_C_TYPE_STRING;
}

void *any_message(generator *from, const ProtobufCMessageDescriptor *descriptor) {
    uint8_t *message = proto_new(from->memory, descriptor);
    size_t first = any_below(from, MAX(descriptor->n_fields, 1));
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field =
            &descriptor->fields[(first + i) % descriptor->n_fields];
        void *quantifier = message + field->quantifier_offset;
        bool is_choice = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
        if (any_below(from, 4) == 0 || (is_choice && *(uint32_t *)quantifier != 0)) {
            continue;
        }
        if (is_map(field)) {
            proto_set_map(from->memory, (ProtobufCMessage *)message, field->offset,
                          any_properties(from));
        } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            size_t count = *(size_t *)quantifier = any_below(from, 3);
            uint8_t *at = arena_allocate(from->memory, count, sizeof(ProtobufCBinaryData));
            *(void **)(message + field->offset) = at;
            for (; count > 0; count--) {
                at += fill_value(from, field, at);
            }
        } else {
            fill_value(from, field, message + field->offset);
            if (is_choice) {
                *(uint32_t *)quantifier = field->id;
            }
        }
    }
    return message;
}
