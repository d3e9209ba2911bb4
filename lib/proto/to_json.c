#include "lib/proto/to_json.h"

#include "lib/base/base.h"

static size_t size_of(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_ENUM:
        return sizeof(int32_t);
    default:
        return sizeof(int64_t);
    }
}

/* NULL for what is left out. */
static json_t *value_to_json(const ProtobufCFieldDescriptor *field, const void *at) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return text_is_empty(*(char *const *)at) ? NULL : json_string(*(char *const *)at);
    case PROTOBUF_C_TYPE_MESSAGE:
        return *(void *const *)at == NULL ? NULL : proto_to_json(*(void *const *)at);
    case PROTOBUF_C_TYPE_BOOL:
        return *(const protobuf_c_boolean *)at ? json_true() : NULL;
    case PROTOBUF_C_TYPE_ENUM: {
        const ProtobufCEnumValue *known =
            protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)at);
        return known == NULL || known->value == 0 ? NULL : json_string(known->name);
    }
    case PROTOBUF_C_TYPE_INT32:
        return *(const int32_t *)at == 0 ? NULL : json_integer(*(const int32_t *)at);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        return *(const int64_t *)at == 0 ? NULL : json_integer(*(const int64_t *)at);
    default:
        return NULL;
    }
}

static json_t *repeated_to_json(const ProtobufCFieldDescriptor *field, const char *items,
                                size_t count) {
    bool is_map =
        field->type == PROTOBUF_C_TYPE_MESSAGE &&
        text_ends_with(((const ProtobufCMessageDescriptor *)field->descriptor)->name, "Entry");
    json_t *all = is_map ? json_object() : json_array();
    for (size_t i = 0; i < count; i++) {
        json_auto_t *item = value_to_json(field, items + i * size_of(field->type));
        if (is_map) {
            const char *key = json_string_value(json_object_get(item, "key"));
            const char *value = json_string_value(json_object_get(item, "value"));
            json_object_set_new(all, key == NULL ? "" : key,
                                json_string(value == NULL ? "" : value));
        } else {
            json_array_append(all, item == NULL ? json_null() : item);
        }
    }
    return all;
}

json_t *proto_to_json(const ProtobufCMessage *message) {
    json_t *object = json_object();
    const char *base = (const char *)message;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *quantifier = base + field->quantifier_offset;
        json_t *value = NULL;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            size_t count = *(const size_t *)quantifier;
            value = count == 0
                        ? NULL
                        : repeated_to_json(field, *(char *const *)(base + field->offset), count);
        } else if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
                   *(const uint32_t *)quantifier == field->id) {
            value = value_to_json(field, base + field->offset);
        }
        if (value != NULL) {
            json_object_set_new(object, field->name, value);
        }
    }
    return object;
}
