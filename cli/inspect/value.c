#include "cli/inspect/value.h"

#include <endian.h>

#include "cli/inspect/secrets.h"
#include "cli/output.h"
#include "lib/base/uuid.h"
#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table.h"

#define YEAR_2000_MS UINT64_C(946684800000)
#define YEAR_10000_MS UINT64_C(253402300800000)
/* For one document. Parsed, it takes many times that. */
#define INFLATED_BYTES_MAX (16 * MIB)

enum { DEFLATE_RATIO_MAX = 1032 };

const char *value_message_name(const ProtobufCMessageDescriptor *type) {
    return type->name + strlen(type->package_name) + 1;
}

const char *value_type_name(const ProtobufCFieldDescriptor *declared) {
    static const char *const names[] = {
        [PROTOBUF_C_TYPE_INT32] = "int32",       [PROTOBUF_C_TYPE_SINT32] = "sint32",
        [PROTOBUF_C_TYPE_SFIXED32] = "sfixed32", [PROTOBUF_C_TYPE_INT64] = "int64",
        [PROTOBUF_C_TYPE_SINT64] = "sint64",     [PROTOBUF_C_TYPE_SFIXED64] = "sfixed64",
        [PROTOBUF_C_TYPE_UINT32] = "uint32",     [PROTOBUF_C_TYPE_FIXED32] = "fixed32",
        [PROTOBUF_C_TYPE_UINT64] = "uint64",     [PROTOBUF_C_TYPE_FIXED64] = "fixed64",
        [PROTOBUF_C_TYPE_FLOAT] = "float",       [PROTOBUF_C_TYPE_DOUBLE] = "double",
        [PROTOBUF_C_TYPE_BOOL] = "bool",         [PROTOBUF_C_TYPE_ENUM] = "enum",
        [PROTOBUF_C_TYPE_STRING] = "string",     [PROTOBUF_C_TYPE_BYTES] = "bytes",
    };
    return declared->type == PROTOBUF_C_TYPE_MESSAGE ? value_message_name(declared->descriptor)
                                                     : names[declared->type];
}

const char *value_hash(arena *memory, uint64_t bits) {
    return arena_printf(memory, "0x%016" PRIx64, bits);
}

const char *value_time(arena *memory, uint64_t wall_ms) {
    return wall_ms >= YEAR_2000_MS && wall_ms < YEAR_10000_MS
               ? output_time(memory, (int64_t)wall_ms)
               : NULL;
}

static void set_value(field *out, value_kind kind, const char *value) {
    out->kind = kind;
    out->value = value;
}

static int64_t signed_value(ProtobufCType type, uint64_t bits) {
    switch (type) {
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SINT64:
        return (int64_t)((bits >> 1) ^ (0 - (bits & 1)));
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SFIXED32:
    case PROTOBUF_C_TYPE_ENUM:
        return (int32_t)bits;
    default:
        return (int64_t)bits;
    }
}

static void describe_enum(arena *memory, const ProtobufCFieldDescriptor *declared, int number,
                          field *out) {
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(declared->descriptor, number);
    if (known != NULL) {
        set_value(out, VALUE_WORD, known->name);
    } else {
        set_value(out, VALUE_LITERAL, text_from_int64(memory, number));
        out->damage =
            arena_printf(memory, "`%s` has the value %d, which this release does not know",
                         declared->name, number);
    }
}

static void describe_number(arena *memory, const ProtobufCFieldDescriptor *declared, uint64_t bits,
                            field *out) {
    union {
        uint64_t bits;
        double wide;
    } real = {bits};
    union {
        uint32_t bits;
        float narrow;
    } half = {(uint32_t)bits};
    switch (declared->type) {
    case PROTOBUF_C_TYPE_BOOL:
        set_value(out, VALUE_LITERAL, bits != 0 ? "true" : "false");
        break;
    case PROTOBUF_C_TYPE_ENUM:
        describe_enum(memory, declared, (int)signed_value(declared->type, bits), out);
        break;
    case PROTOBUF_C_TYPE_FIXED64:
        set_value(out, VALUE_WORD, value_hash(memory, bits));
        break;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_UINT64:
        set_value(out, VALUE_LITERAL, arena_printf(memory, "%" PRIu64, bits));
        break;
    case PROTOBUF_C_TYPE_FLOAT: /* Words, as JSON has no number for infinity. */
        set_value(out, VALUE_WORD, arena_printf(memory, "%.9g", half.narrow));
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        set_value(out, VALUE_WORD, arena_printf(memory, "%.17g", real.wide));
        break;
    default:
        set_value(out, VALUE_LITERAL, text_from_int64(memory, signed_value(declared->type, bits)));
    }
}

static const char *note_on_number(const decoder *self, arena *memory, const field *described,
                                  uint64_t bits) {
    const char *name = described->name;
    if (text_ends_with(name, "_ms")) {
        return described->type[0] == 's' ? NULL
                                         : value_time(memory, bits); /* sint64: a difference. */
    }
    if (text_equal(name, "entry_id") || text_equal(name, "remove_id") ||
        (text_equal(name, "parent_id") && described->use == USE_DIRECTORY)) {
        return tree_get(self->entry_names, TREE_KEY(bits));
    }
    bool is_summary_key = text_equal(name, "key_number") || text_equal(name, "absent_numbered") ||
                          (text_equal(name, "numbers") && described->ordinal % 2 == 1);
    return is_summary_key ? summary_numbered_key(bits) : NULL;
}

typedef struct {
    buffer text;
    size_t size_max;
} capped_text;

static int append_capped(const char *piece, size_t size, void *context) {
    capped_text *out = context;
    buffer_append(&out->text, (slice){(const uint8_t *)piece, size});
    return out->text.size > out->size_max ? -1 : 0;
}

/* NULL if it is past the limit, as deep nesting can make it. */
static const char *indent_json(decoder *self, arena *memory, const json_t *document) {
    capped_text out = {.size_max = self->inflated_room};
    int result = json_dump_callback(document, append_capped, &out, JSON_INDENT(2));
    slice text = arena_adopt(memory, &out.text);
    self->inflated_room -= MIN(self->inflated_room, text.size);
    return result == 0 ? (const char *)text.data : NULL;
}

/* What gzip's trailer claims, or 0 if no stream of this size can inflate to that. */
static size_t inflated_size(slice compressed) {
    uint32_t claimed = 0;
    if (compressed.size >= sizeof claimed) {
        memcpy(&claimed, compressed.data + compressed.size - sizeof claimed, sizeof claimed);
    }
    return le32toh(claimed) <= compressed.size * DEFLATE_RATIO_MAX ? le32toh(claimed) : 0;
}

static void describe_gzip(decoder *self, arena *memory, slice compressed, field *out) {
    size_t size = inflated_size(compressed);
    json_t *document = NULL;
    if (size <= MIN(self->inflated_room, INFLATED_BYTES_MAX)) {
        self->inflated_room -= size;
        SCOPED(status_release)
        status cause = metadata_file_read(memory, compressed, size, &document);
        if (failed(cause)) {
            document = NULL;
            /* The parser's own message would quote the text. */
            out->damage = "`gzip` does not inflate to a JSON object";
        }
    }
    /* What has not been read may hold a secret too. */
    if (document == NULL || secrets_remove_from_json(document)) {
        decoder_hide(self, compressed);
        out->is_secret = true;
    }
    const char *text = document == NULL ? NULL : indent_json(self, memory, document);
    if (text != NULL) {
        set_value(out, VALUE_JSON, text);
    } else if (out->damage == NULL) {
        out->note = "not inflated: it is past the limit";
    }
}

static void describe_bytes(decoder *self, arena *memory, const ProtobufCFieldDescriptor *declared,
                           const wire_field *stored, field *out) {
    slice bytes = stored->payload;
    uuid id;
    secrets_hide_in_value(self, declared->name, bytes);
    slice visible = decoder_visible(self, bytes);
    out->is_secret = visible.size < bytes.size;
    if (out->is_secret && visible.size == 0) {
        return;
    }
    if (declared->type == PROTOBUF_C_TYPE_STRING) {
        set_value(out, VALUE_TEXT, decoder_text(self, memory, bytes));
        if (!stored->is_cut && !text_is_valid(bytes)) {
            out->damage =
                arena_printf(memory, "`%s` is not UTF-8 text, or holds a NUL", declared->name);
        }
    } else if (text_ends_with(declared->name, "uuid") && uuid_from_bytes(visible, &id)) {
        set_value(out, VALUE_WORD, arena_text(memory, uuid_format(id).text));
    } else if (visible.size > 0) {
        set_value(out, VALUE_WORD, text_hex(memory, visible));
    }
}

void value_describe(decoder *self, arena *memory, const ProtobufCFieldDescriptor *declared,
                    const wire_field *stored, field *out) {
    if (declared->type == PROTOBUF_C_TYPE_BYTES && text_equal(declared->name, "gzip")) {
        describe_gzip(self, memory, stored->payload, out);
    } else if (stored->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        describe_bytes(self, memory, declared, stored, out);
    } else if (decoder_visible(self, stored->payload).size < stored->payload.size) {
        out->is_secret = true;
    } else {
        describe_number(memory, declared, stored->integer, out);
        out->note = note_on_number(self, memory, out, stored->integer);
    }
}
