#include "lib/proto/proto.h"

/* Two bytes on the wire can decode to a whole struct. */
#define PEER_DECODED_BYTES_MAX (256 * MIB)

/* The layout of every generated map<string, string> entry. */
typedef struct {
    ProtobufCMessage base;
    const char *key;
    const char *value;
} map_entry;

static void *member(const ProtobufCMessage *message, size_t offset) {
    return (char *)message + offset;
}

void *proto_new(arena *memory, const ProtobufCMessageDescriptor *descriptor) {
    void *message = arena_allocate(memory, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

properties proto_map(arena *memory, ProtobufCMessage *const *entries, size_t count) {
    property *pairs = ARENA_ARRAY(memory, property, count);
    for (size_t i = 0; i < count; i++) {
        const map_entry *entry = (const map_entry *)entries[i];
        pairs[i] = (property){entry->key, entry->value};
    }
    return properties_from(memory, pairs, count);
}

void proto_set_map(arena *memory, ProtobufCMessage *message, size_t field_offset,
                   properties values) {
    const ProtobufCFieldDescriptor *field = message->descriptor->fields;
    while (field->offset != field_offset) {
        field++;
    }
    map_entry **entries = ARENA_ARRAY(memory, map_entry *, values.count);
    for (size_t i = 0; i < values.count; i++) {
        entries[i] = proto_new(memory, field->descriptor);
        entries[i]->key = values.items[i].key;
        entries[i]->value = values.items[i].value;
    }
    *(map_entry ***)member(message, field->offset) = entries;
    *(size_t *)member(message, field->quantifier_offset) = values.count;
}

slice proto_pack(arena *memory, const ProtobufCMessage *message) {
    uint8_t *bytes = ARENA_ARRAY(memory, uint8_t, protobuf_c_message_get_packed_size(message));
    return (slice){bytes, protobuf_c_message_pack(message, bytes)};
}

void proto_append(buffer *out, const ProtobufCMessage *message) {
    uint8_t *end = buffer_reserve(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, end);
}

bool proto_equal(const ProtobufCMessage *left, const ProtobufCMessage *right) {
    SCOPED(arena_release) arena scratch = {0};
    return slice_equal(proto_pack(&scratch, left), proto_pack(&scratch, right));
}

/* The values that one field of one message holds. */
typedef struct {
    void *first;
    size_t count;
} field_values;

static field_values values_of(const ProtobufCMessage *message,
                              const ProtobufCFieldDescriptor *field) {
    void *place = member(message, field->offset);
    const void *quantifier = member(message, field->quantifier_offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return (field_values){*(void **)place, *(const size_t *)quantifier};
    }
    bool other_case =
        (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && *(const uint32_t *)quantifier != field->id;
    return (field_values){place, other_case ? 0 : 1};
}

/* Most fields are, and need neither checking nor copying apart from their message. */
static bool is_single_number(const ProtobufCFieldDescriptor *field) {
    return field->label != PROTOBUF_C_LABEL_REPEATED && field->type <= PROTOBUF_C_TYPE_BOOL;
}

typedef struct {
    arena *memory;
    size_t room;
    bool exhausted;
} decoding;

/* Each block follows its size, which is the only trace of a string that was cut at a NUL. */
static void *decoding_allocate(void *context, size_t size) {
    decoding *progress = context;
    if (size + sizeof(size_t) > progress->room) {
        progress->exhausted = true;
        return NULL;
    }
    progress->room -= size + sizeof(size_t);
    size_t *block = arena_allocate(progress->memory, 1, sizeof(size_t) + size);
    block[0] = size;
    return block + 1;
}

static void keep_block(UNUSED void *context, UNUSED void *block) {}

static bool is_text_map(const ProtobufCFieldDescriptor *field) {
    const ProtobufCMessageDescriptor *entry = field->descriptor;
    return field->type == PROTOBUF_C_TYPE_MESSAGE && entry->n_fields == 2 &&
           text_equal(entry->fields[0].name, "key") && text_equal(entry->fields[1].name, "value") &&
           entry->fields[0].type == PROTOBUF_C_TYPE_STRING &&
           entry->fields[1].type == PROTOBUF_C_TYPE_STRING;
}

static status check_text(const ProtobufCFieldDescriptor *field, const char *text) {
    if (text == NULL || text == field->default_value) {
        return OK;
    }
    slice whole = {(const uint8_t *)text, ((const size_t *)text)[-1] - 1};
    REQUIRE(text_is_valid(whole), INVALID_ARGUMENT, "`%s` is not UTF-8 text, or holds a NUL",
            field->name);
    return OK;
}

static status check_message(arena *memory, ProtobufCMessage *message, proto_source source);

static status check_field(arena *memory, const ProtobufCFieldDescriptor *field, field_values values,
                          proto_source source) {
    for (size_t i = 0; i < values.count; i++) {
        if (field->type == PROTOBUF_C_TYPE_STRING) {
            TRY(check_text(field, ((const char **)values.first)[i]));
        } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            TRY(check_message(memory, ((ProtobufCMessage **)values.first)[i], source));
        } else if (field->type == PROTOBUF_C_TYPE_ENUM && source == PROTO_FROM_STORAGE) {
            int value = ((const int *)values.first)[i];
            REQUIRE(protobuf_c_enum_descriptor_get_value(field->descriptor, value) != NULL,
                    UNSUPPORTED_FORMAT, "`%s` has the value %d, which this release does not know",
                    field->name, value);
        }
    }
    return OK;
}

static status check_message(arena *memory, ProtobufCMessage *message, proto_source source) {
    if (message == NULL) {
        return OK;
    }
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    REQUIRE(message->n_unknown_fields == 0 || source == PROTO_FROM_PEER, UNSUPPORTED_FORMAT,
            "%s has a field %" PRIu32 ", which this release does not know", descriptor->name,
            message->unknown_fields[0].tag);
    message->n_unknown_fields = 0;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        field_values values =
            is_single_number(field) ? (field_values){0} : values_of(message, field);
        if (values.count == 0) {
            continue;
        }
        TRY(check_field(memory, field, values, source));
        if (source == PROTO_FROM_PEER && values.count > 1 && is_text_map(field)) {
            proto_set_map(memory, message, field->offset,
                          proto_map(memory, values.first, values.count));
        }
    }
    return OK;
}

status proto_unpack(arena *memory, const ProtobufCMessageDescriptor *descriptor,
                    proto_source source, slice bytes, void **out) {
    decoding progress = {memory, source == PROTO_FROM_PEER ? PEER_DECODED_BYTES_MAX : SIZE_MAX,
                         false};
    ProtobufCAllocator allocator = {decoding_allocate, keep_block, &progress};
    ProtobufCMessage *message =
        protobuf_c_message_unpack(descriptor, &allocator, bytes.size, bytes.data);
    REQUIRE(!progress.exhausted, LIMIT_EXCEEDED, "%s decodes to more than the limit of %zu MiB",
            descriptor->name, PEER_DECODED_BYTES_MAX / MIB);
    status result = message == NULL
                        ? FAIL(INVALID_ARGUMENT, "the bytes are not a valid %s", descriptor->name)
                        : check_message(memory, message, source);
    if (source == PROTO_FROM_STORAGE && result.reason == REASON_INVALID_ARGUMENT) {
        result.reason = REASON_STORE_DAMAGED;
    }
    *out = failed(result) ? NULL : message;
    return result;
}

/* A deep copy is laid out in one block. A first pass, with no block, measures it. */
typedef struct {
    uint8_t *block;
    size_t size;
} copying;

static void *copy_bytes(copying *into, const void *bytes, size_t size) {
    void *copy =
        into->block == NULL || size == 0 ? NULL : memcpy(into->block + into->size, bytes, size);
    into->size += roundup(size, sizeof(void *));
    return copy;
}

static size_t value_size(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    default:
        return sizeof(uint32_t);
    }
}

static ProtobufCMessage *copy_message(copying *into, const ProtobufCMessage *message);

/* Copies what value `index` points to, and repoints its twin in `copies` unless measuring. */
static void copy_target(copying *into, const ProtobufCFieldDescriptor *field, const void *originals,
                        void *copies, size_t index) {
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData bytes = ((const ProtobufCBinaryData *)originals)[index];
        uint8_t *data = copy_bytes(into, bytes.data, bytes.len);
        if (copies != NULL) {
            ((ProtobufCBinaryData *)copies)[index].data = data;
        }
    } else if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const void *target = ((const void *const *)originals)[index];
        if (target == NULL || target == field->default_value) {
            return;
        }
        void *copy = field->type == PROTOBUF_C_TYPE_STRING
                         ? copy_bytes(into, target, strlen(target) + 1)
                         : copy_message(into, target);
        if (copies != NULL) {
            ((void **)copies)[index] = copy;
        }
    }
}

static ProtobufCMessage *copy_message(copying *into, const ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    ProtobufCMessage *copy = copy_bytes(into, message, descriptor->sizeof_message);
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (is_single_number(field)) {
            continue;
        }
        field_values values = values_of(message, field);
        void *copies = copy == NULL ? NULL : member(copy, field->offset);
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            void *array = copy_bytes(into, values.first, values.count * value_size(field->type));
            if (copies != NULL) {
                *(void **)copies = array;
            }
            copies = array;
        }
        for (size_t j = 0; j < values.count; j++) {
            copy_target(into, field, values.first, copies, j);
        }
    }
    return copy;
}

static size_t copy_size(const ProtobufCMessage *message) {
    copying measured = {0};
    copy_message(&measured, message);
    return measured.size;
}

void *proto_copy(arena *memory, const ProtobufCMessage *message) {
    return copy_message(&(copying){.block = arena_allocate(memory, 1, copy_size(message))},
                        message);
}

void *proto_share(const ProtobufCMessage *message) {
    return copy_message(&(copying){.block = shared_new(copy_size(message), NULL)}, message);
}
