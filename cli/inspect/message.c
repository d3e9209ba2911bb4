#include "cli/inspect/message.h"

#include "cli/inspect/secrets.h"
#include "cli/inspect/value.h"
#include "lib/format/segment.h"

/* Any other message counts with the one that holds it. */
static const struct {
    const ProtobufCMessageDescriptor *type;
    space_use use;
} uses[] = {
    {&StoredEntry_descriptor, USE_DIRECTORY},
    {&StoredDirectoryChange_descriptor, USE_DIRECTORY},
    {&StoredRelationVersion_descriptor, USE_METADATA},
    {&StoredPackedTable_descriptor, USE_METADATA},
    {&StoredFullMetadata_descriptor, USE_METADATA},
    {&StoredInlineListDelta_descriptor, USE_MANIFESTS},
    {&StoredRequestOutcome_descriptor, USE_KEYS},
    {&StoredRememberedRequest_descriptor, USE_KEYS},
    {&StoredKeyColumns_descriptor, USE_KEYS},
};

/* The fields that are declared as bytes, and hold a message. */
static const struct {
    const ProtobufCMessageDescriptor *holder;
    const char *name;
    const ProtobufCMessageDescriptor *held;
} encoded_messages[] = {
    {&StoredSegment_descriptor, "log", &StoredFrame_descriptor},
    {&StoredPackedTable_descriptor, "version", &StoredRelationVersion_descriptor},
};

/* One message being decoded. */
typedef struct {
    decoder *decoder;
    const field *parent;
    const ProtobufCMessageDescriptor *type;
    bool is_cut;
    size_t *counts; /* Of the values so far, for each of the type's fields. */
} walk;

static space_use use_of(const ProtobufCMessageDescriptor *type, space_use otherwise) {
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        if (uses[i].type == type) {
            return uses[i].use;
        }
    }
    return otherwise;
}

/* NULL if the field holds none. */
static const ProtobufCMessageDescriptor *message_in(const ProtobufCMessageDescriptor *holder,
                                                    const ProtobufCFieldDescriptor *declared) {
    for (size_t i = 0; i < COUNT_OF(encoded_messages); i++) {
        if (encoded_messages[i].holder == holder &&
            text_equal(encoded_messages[i].name, declared->name)) {
            return encoded_messages[i].held;
        }
    }
    return declared->type == PROTOBUF_C_TYPE_MESSAGE ? declared->descriptor : NULL;
}

const char *message_frame_note(arena *memory, slice body) {
    size_t count = wire_count(body, &StoredFrame_descriptor, "records");
    wire_field stored;
    const char *time = wire_find(body, &StoredFrame_descriptor, "time_ms", &stored)
                           ? value_time(memory, stored.integer)
                           : NULL;
    return arena_printf(memory, "%zu record%s%s%s", count, count == 1 ? "" : "s",
                        time == NULL ? "" : " at ", time == NULL ? "" : time);
}

/* A name is repeated at each mention of its id, so a long one is left out. */
static void remember_name(decoder *self, slice entry) {
    enum { NAME_BYTES_MAX = 256 };
    wire_field id;
    wire_field name;
    if (wire_find(entry, &StoredEntry_descriptor, "id", &id) &&
        wire_find(entry, &StoredEntry_descriptor, "name", &name) &&
        name.payload.size <= NAME_BYTES_MAX) {
        SCOPED(arena_release) arena scratch = {0};
        SCOPED(shared_release)
        const char *text = shared_text(decoder_text(self, &scratch, name.payload));
        tree_put(&self->entry_names, TREE_KEY(id.integer), text);
    }
}

static field place_field(const walk *at, const wire_field *stored, const char *name) {
    return (field){.name = name,
                   .offset = decoder_offset(at->decoder, stored->whole),
                   .size = stored->whole.size,
                   .lead = stored->whole.size - stored->payload.size,
                   .use = at->parent->use};
}

static size_t next_ordinal(const walk *at, const ProtobufCFieldDescriptor *declared) {
    return declared->label == PROTOBUF_C_LABEL_REPEATED ? ++at->counts[declared - at->type->fields]
                                                        : 0;
}

static void decode_stranger(const walk *at, const ProtobufCFieldDescriptor *declared,
                            const wire_field *stored) {
    SCOPED(arena_release) arena scratch = {0};
    field next = place_field(at, stored, arena_printf(&scratch, "%" PRIu32, stored->number));
    bool is_bytes = stored->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    const ProtobufCFieldDescriptor guess = {
        .name = next.name, .type = is_bytes ? PROTOBUF_C_TYPE_BYTES : PROTOBUF_C_TYPE_UINT64};
    next.type = "unknown";
    next.use = USE_UNREADABLE;
    secrets_hide_by_look(at->decoder, stored->payload);
    value_describe(at->decoder, &scratch, &guess, stored, &next);
    next.damage =
        declared == NULL
            ? arena_printf(&scratch, "%s has a field %s, which this release does not know",
                           value_message_name(at->type), next.name)
            : arena_printf(&scratch, "`%s` is not stored as a %s", declared->name,
                           value_type_name(declared));
    decoder_emit(at->decoder, at->parent, &next);
}

static void decode_packed(const walk *at, const field *run,
                          const ProtobufCFieldDescriptor *declared, slice rest, bool is_cut) {
    for (wire_field stored; wire_next_value(&rest, wire_type_of(declared->type), &stored);) {
        SCOPED(arena_release) arena scratch = {0};
        field next = place_field(at, &stored, declared->name);
        next.type = value_type_name(declared);
        next.ordinal = next_ordinal(at, declared);
        value_describe(at->decoder, &scratch, declared, &stored, &next);
        decoder_emit(at->decoder, run, &next);
    }
    if (rest.size > 0) {
        decoder_emit_unreadable(at->decoder, run, rest, is_cut ? NULL : "a number does not end");
    }
}

static void decode_key_column(const walk *at, const field *column,
                              const ProtobufCFieldDescriptor *declared, slice rest) {
    for (size_t row = 1; rest.size >= REQUEST_KEY_BYTES; row++) {
        SCOPED(arena_release) arena scratch = {0};
        slice key = slice_part(rest, 0, REQUEST_KEY_BYTES);
        wire_field stored = {
            .type = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, .whole = key, .payload = key};
        field next = place_field(at, &stored, declared->name);
        next.type = value_type_name(declared);
        next.ordinal = row;
        value_describe(at->decoder, &scratch, declared, &stored, &next);
        decoder_emit(at->decoder, column, &next);
        rest = slice_from(rest, REQUEST_KEY_BYTES);
    }
    if (rest.size > 0) {
        decoder_emit_unreadable(at->decoder, column, rest, "a key is cut short");
    }
}

static void decode_field(const walk *at, const wire_field *stored) {
    decoder *self = at->decoder;
    const ProtobufCFieldDescriptor *declared =
        protobuf_c_message_descriptor_get_field(at->type, stored->number);
    bool is_as_declared = declared != NULL && stored->type == wire_type_of(declared->type);
    bool is_packed = declared != NULL && !is_as_declared &&
                     declared->label == PROTOBUF_C_LABEL_REPEATED &&
                     stored->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if (!is_as_declared && !is_packed) {
        decode_stranger(at, declared, stored);
        return;
    }
    SCOPED(arena_release) arena scratch = {0};
    field next = place_field(at, stored, declared->name);
    if (stored->is_cut && !at->is_cut) {
        next.damage = arena_printf(&scratch, "`%s` claims %" PRIu64 " bytes, and has %zu",
                                   declared->name, stored->integer, stored->payload.size);
    }
    const ProtobufCMessageDescriptor *held = message_in(at->type, declared);
    if (is_packed) {
        next.type = "packed";
        decoder_emit(self, at->parent, &next);
        decode_packed(at, &next, declared, stored->payload, stored->is_cut);
    } else if (at->type == &StoredKeyColumns_descriptor && text_equal(declared->name, "keys")) {
        next.type = "packed";
        decoder_emit(self, at->parent, &next);
        decode_key_column(at, &next, declared, stored->payload);
    } else if (held != NULL) {
        next.type = value_message_name(held);
        next.ordinal = next_ordinal(at, declared);
        next.use = use_of(held, next.use);
        if (held == &StoredFrame_descriptor) {
            next.note = message_frame_note(&scratch, stored->payload);
        }
        decoder_emit(self, at->parent, &next);
        message_decode(self, &next, held, stored->payload, stored->is_cut);
    } else {
        next.type = value_type_name(declared);
        next.ordinal = next_ordinal(at, declared);
        value_describe(self, &scratch, declared, stored, &next);
        decoder_emit(self, at->parent, &next);
    }
}

/* After damage, a field may seem to begin within a secret, and its number would give that away.
 * But a tag just after a secret may have been taken for its last character. */
static bool next_field(const decoder *self, slice *rest, wire_field *out) {
    slice after = *rest;
    if (!wire_next(&after, out)) {
        return false;
    }
    size_t start = decoder_offset(self, out->whole);
    if (self->secret[start] && self->secret[decoder_offset(self, out->payload)]) {
        return false;
    }
    *rest = after;
    return true;
}

void message_decode(decoder *self, const field *parent, const ProtobufCMessageDescriptor *type,
                    slice message, bool is_cut) {
    SCOPED(arena_release) arena scratch = {0};
    walk at = {self, parent, type, is_cut, ARENA_ARRAY(&scratch, size_t, type->n_fields)};
    self->found.frame_count += type == &StoredFrame_descriptor;
    self->found.record_count += type == &StoredRecord_descriptor;
    secrets_hide_in_pair(self, type, message);
    slice rest = message;
    for (wire_field stored; next_field(self, &rest, &stored);) {
        decode_field(&at, &stored);
    }
    if (rest.size > 0) {
        secrets_hide_by_look(self, rest);
        decoder_emit_unreadable(self, parent, rest,
                                is_cut ? NULL
                                       : arena_printf(&scratch, "no field of %s begins here",
                                                      value_message_name(type)));
    }
    if (type == &StoredEntry_descriptor) {
        remember_name(self, message);
    }
}
