/* protobuf-c messages in arenas, with the checks that protobuf-c leaves out. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "lib/base/base.h"
#include "lib/base/properties.h"

/* ApiSchema *schema = PROTO_NEW(memory, ApiSchema); */
#define PROTO_NEW(memory, type) ((type *)proto_new(memory, &type##_descriptor))
__attribute__((returns_nonnull)) void *proto_new(arena *memory,
                                                 const ProtobufCMessageDescriptor *descriptor);

/* Appends to a repeated field that began empty and has grown by this macro alone. */
#define PROTO_PUSH(memory, message, field, item) \
    ARENA_PUSH(memory, (message)->field, (message)->n_##field, item)

#define PROTO_TEXTS(message, field) ((text_list){(message)->field, (message)->n_##field})
#define PROTO_SET_TEXTS(message, field, list) \
    ((message)->field = (list).items, (message)->n_##field = (list).count)

/* Reads and fills a map<string, string> field. The texts are borrowed. */
#define PROTO_MAP(memory, message, field) \
    proto_map(memory, (ProtobufCMessage *const *)(message)->field, (message)->n_##field)
#define PROTO_SET_MAP(memory, message, field, values) \
    proto_set_map(memory, &(message)->base, offsetof(__typeof__(*(message)), field), values)
properties proto_map(arena *memory, ProtobufCMessage *const *entries, size_t count);
void proto_set_map(arena *memory, ProtobufCMessage *message, size_t field_offset,
                   properties values);

static inline slice slice_of_proto(ProtobufCBinaryData bytes) {
    return (slice){bytes.data, bytes.len};
}

static inline ProtobufCBinaryData proto_bytes(slice bytes) {
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

slice proto_pack(arena *memory, const ProtobufCMessage *message);
void proto_append(buffer *out, const ProtobufCMessage *message);
bool proto_equal(const ProtobufCMessage *left, const ProtobufCMessage *right);

typedef enum {
    /* From another process. Unknown fields are dropped and maps are sorted, so that equal
     * requests pack to equal bytes. The decoded size is capped.
     * Fails with INVALID_ARGUMENT or LIMIT_EXCEEDED. */
    PROTO_FROM_PEER,
    /* From storage. An unknown field or enum value is UNSUPPORTED_FORMAT, since to skip it would
     * lose what a later release stored. Otherwise fails with STORE_DAMAGED. */
    PROTO_FROM_STORAGE,
} proto_source;

/* Refuses strings that are not UTF-8 or that hold a NUL. `out` is the address of a pointer. */
#define PROTO_UNPACK(memory, type, source, bytes, out) \
    proto_unpack(memory, &type##_descriptor, source, bytes, (void **)(type **){out})
MUST_USE status proto_unpack(arena *memory, const ProtobufCMessageDescriptor *descriptor,
                             proto_source source, slice bytes, void **out);

/* Deep copies: in an arena, and as one shared block (memory.h). */
#define PROTO_COPY(memory, message) ((__typeof__(message))proto_copy(memory, &(message)->base))
#define PROTO_SHARE(message) ((__typeof__(message))proto_share(&(message)->base))
void *proto_copy(arena *memory, const ProtobufCMessage *message);
MUST_USE void *proto_share(const ProtobufCMessage *message);
