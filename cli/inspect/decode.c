/* The headers, and the way from one to the next. A reader stops at the first damage. This goes on:
 * past a body by the size in its header, and past a header by looking for the next sound one. */
#include "cli/inspect/decode.h"

#include <endian.h>
#include <stdlib.h>

#include "cli/inspect/message.h"
#include "cli/inspect/secrets.h"
#include "cli/inspect/value.h"
#include "lib/format/layout.h"
#include "lib/format/segment.h"

/* No catalog gets this far, which spares most offsets a checksum in the search for a frame. */
#define POSITION_MAX (UINT64_C(1) << 48)
#define TORN " (on a local disk, a write that was never acknowledged, which a reader drops)"

enum { MAGIC_BYTES = sizeof OBJECT_MAGIC - 1, MAGIC_FLAWS_MAX = 2 };

typedef struct {
    const char *name;
    size_t offset;
    size_t size;
    enum { AS_NUMBER, AS_CHECKSUM, AS_UUID, AS_TEXT } form;
} header_member;

#define MEMBER(layout, name, form) \
    { #name, offsetof(layout, name), sizeof(((layout *)NULL)->name), form }

static const header_member object_members[] = {
    MEMBER(object_layout, magic, AS_TEXT),
    MEMBER(object_layout, least_reader_version, AS_NUMBER),
    MEMBER(object_layout, least_writer_version, AS_NUMBER),
    MEMBER(object_layout, kind, AS_NUMBER),
    MEMBER(object_layout, owner, AS_UUID),
    MEMBER(object_layout, incarnation, AS_UUID),
    MEMBER(object_layout, generation, AS_NUMBER),
    MEMBER(object_layout, body_size, AS_NUMBER),
    MEMBER(object_layout, body_checksum, AS_CHECKSUM),
    MEMBER(object_layout, checksum, AS_CHECKSUM),
    {0},
};

static const header_member frame_members[] = {
    MEMBER(frame_layout, body_size, AS_NUMBER),
    MEMBER(frame_layout, generation, AS_NUMBER),
    MEMBER(frame_layout, position, AS_NUMBER),
    MEMBER(frame_layout, predecessor, AS_CHECKSUM),
    MEMBER(frame_layout, body_checksum, AS_CHECKSUM),
    MEMBER(frame_layout, checksum, AS_CHECKSUM),
    {0},
};

/* What the next frame should name, as far as the damage so far lets that be known. */
typedef struct {
    frame_place place;
    bool knows_generation;
    bool knows_position;
    bool knows_predecessor;
} expectation;

typedef struct {
    slice bytes;
    const char *damage;
    bool is_cut;
} located_body;

static uint64_t little_endian(slice bytes) {
    uint64_t number = 0;
    memcpy(&number, bytes.data, bytes.size);
    return le64toh(number);
}

static bool is_sound(slice header) {
    return little_endian(slice_from(header, header.size - sizeof(uint64_t))) ==
           header_checksum(header);
}

/* The offset of the first sound frame header from `start` on, or else the object's size. */
static size_t find_frame(slice object, size_t start) {
    for (size_t offset = start; offset + FRAME_HEADER_BYTES <= object.size; offset++) {
        frame_layout raw;
        memcpy(&raw, object.data + offset, sizeof raw);
        if (raw.body_size != 0 && raw.checksum != 0 && le64toh(raw.position) < POSITION_MAX &&
            is_sound(SLICE_OF(raw))) {
            return offset;
        }
    }
    return object.size;
}

bool decode_recognizes(slice object) {
    size_t flaws = 0;
    for (size_t i = 0; i < MIN(object.size, MAGIC_BYTES); i++) {
        flaws += object.data[i] != (uint8_t)OBJECT_MAGIC[i];
    }
    return flaws <= (object.size < MAGIC_BYTES ? 0 : MAGIC_FLAWS_MAX) ||
           find_frame(object, 0) < object.size;
}

static const char *kind_name(uint64_t kind) {
    static const char *const names[] = {
        [OBJECT_REGISTRY] = "registry", [OBJECT_ROOT] = "root", [OBJECT_SEGMENT] = "segment"};
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

static void describe_member(const decoder *self, arena *memory, const header_member *member,
                            slice bytes, field *out) {
    uuid id;
    if (decoder_visible(self, bytes).size < bytes.size) {
        out->type = "bytes";
        out->is_secret = true;
    } else if (member->form == AS_TEXT) {
        out->type = "string";
        out->kind = VALUE_TEXT;
        out->value = decoder_text(self, memory, bytes);
    } else if (member->form == AS_UUID && uuid_from_bytes(bytes, &id)) {
        out->type = "uuid";
        out->kind = VALUE_WORD;
        out->value = arena_text(memory, uuid_format(id).text);
    } else if (member->form == AS_CHECKSUM) {
        out->type = "checksum";
        out->kind = VALUE_WORD;
        out->value = value_hash(memory, little_endian(bytes));
    } else {
        out->type = arena_printf(memory, "uint%zu", 8 * bytes.size);
        out->kind = VALUE_LITERAL;
        out->value = arena_printf(memory, "%" PRIu64, little_endian(bytes));
        out->note = text_equal(member->name, "kind") ? kind_name(little_endian(bytes)) : NULL;
    }
}

/* With as many of its members as `bytes` holds. */
static void emit_header(decoder *self, const field *parent, const header_member *members,
                        slice bytes, const char *damage) {
    SCOPED(arena_release) arena scratch = {0};
    field header = {.name = "header",
                    .type = members == object_members ? "ObjectHeader" : "FrameHeader",
                    .offset = decoder_offset(self, bytes),
                    .size = bytes.size,
                    .use = USE_FRAMING,
                    .damage = damage};
    decoder_emit(self, parent, &header);
    for (; members->name != NULL && members->offset + members->size <= bytes.size; members++) {
        field next = {.name = members->name,
                      .offset = header.offset + members->offset,
                      .size = members->size,
                      .use = USE_FRAMING};
        describe_member(self, &scratch, members, slice_part(bytes, members->offset, members->size),
                        &next);
        decoder_emit(self, &header, &next);
    }
}

static void emit_body(decoder *self, const field *parent, const char *name,
                      const ProtobufCMessageDescriptor *type, located_body body) {
    field next = {.name = name,
                  .type = value_message_name(type),
                  .offset = decoder_offset(self, body.bytes),
                  .size = body.bytes.size,
                  .use = USE_BOOKKEEPING,
                  .damage = body.damage};
    decoder_emit(self, parent, &next);
    message_decode(self, &next, type, body.bytes, body.is_cut);
}

/* The body that follows a header. `claimed_size` counts only if the header is sound. */
static located_body locate_body(decoder *self, arena *memory, slice header, uint64_t claimed_size,
                                uint64_t checksum) {
    size_t start = decoder_offset(self, header) + header.size;
    slice rest = slice_from(self->object, start);
    bool is_trusted = is_sound(header);
    uint64_t size = is_trusted ? claimed_size : find_frame(self->object, start) - start;
    located_body body = {.bytes = slice_part(rest, 0, MIN(size, rest.size)),
                         .is_cut = size > rest.size};
    if (!body.is_cut && format_checksum(body.bytes) == checksum) {
        return body;
    }
    secrets_hide_by_look(self, (slice){header.data, header.size + body.bytes.size});
    if (body.is_cut) {
        body.damage = arena_printf(memory, "its body is cut short, at %zu of %" PRIu64 " bytes%s",
                                   rest.size, size, header.size == FRAME_HEADER_BYTES ? TORN : "");
    } else {
        body.damage = is_trusted ? "its body's checksum does not match"
                                 : "its body does not match the damaged header's checksum of it";
    }
    return body;
}

static const char *misplacement(arena *memory, const frame_layout *raw, const expectation *next) {
    if (next->knows_generation && le32toh(raw->generation) != (uint32_t)next->place.generation) {
        return arena_printf(memory, "it is of generation %" PRIu32 ", not %" PRIu64,
                            le32toh(raw->generation), next->place.generation);
    }
    if (next->knows_position && le64toh(raw->position) != next->place.position) {
        return arena_printf(memory, "it follows position %" PRIu64 ", not %" PRIu64,
                            le64toh(raw->position), next->place.position);
    }
    return next->knows_predecessor && le64toh(raw->predecessor) != next->place.predecessor
               ? "it names another predecessor"
               : NULL;
}

/* Returns its size. */
static size_t decode_frame(decoder *self, slice rest, size_t ordinal, expectation *next) {
    SCOPED(arena_release) arena scratch = {0};
    field frame = {.name = "frames",
                   .type = "HeaderAndFrame",
                   .ordinal = ordinal,
                   .offset = decoder_offset(self, rest),
                   .size = rest.size,
                   .use = USE_FRAMING};
    frame_layout raw;
    if (rest.size < sizeof raw) {
        secrets_hide_by_look(self, rest);
        decoder_emit(self, NULL, &frame);
        emit_header(self, &frame, frame_members, rest, "its header is cut short" TORN);
        return rest.size;
    }
    slice header = slice_part(rest, 0, sizeof raw);
    memcpy(&raw, header.data, sizeof raw);
    located_body body =
        locate_body(self, &scratch, header, le32toh(raw.body_size), le64toh(raw.body_checksum));
    bool is_trusted = is_sound(header);
    frame.size = header.size + body.bytes.size;
    frame.note = message_frame_note(&scratch, body.bytes);
    decoder_emit(self, NULL, &frame);
    emit_header(self, &frame, frame_members, header,
                is_trusted ? misplacement(&scratch, &raw, next)
                           : "its header's checksum does not match");
    emit_body(self, &frame, "body", &StoredFrame_descriptor, body);

    next->knows_predecessor = is_trusted;
    next->place.predecessor = le64toh(raw.checksum);
    next->knows_position = is_trusted && body.damage == NULL;
    next->place.position =
        le64toh(raw.position) + wire_count(body.bytes, &StoredFrame_descriptor, "records");
    return frame.size;
}

static void decode_frames(decoder *self, size_t offset, expectation next) {
    for (size_t ordinal = 1; offset < self->object.size;) {
        SCOPED(arena_release) arena scratch = {0};
        slice rest = slice_from(self->object, offset);
        self->part = arena_printf(&scratch, "frames[%zu]", ordinal - 1);
        /* A sound header may begin within what should have been one. */
        slice near = slice_part(rest, 0, MIN(rest.size, 2 * FRAME_HEADER_BYTES - 1));
        size_t stray = find_frame(near, 0);
        if (stray > 0 && stray < near.size) {
            secrets_hide_by_look(self, slice_part(rest, 0, stray));
            decoder_emit_unreadable(self, NULL, slice_part(rest, 0, stray),
                                    "stray bytes come before it");
            offset += stray;
        } else {
            offset += decode_frame(self, rest, ordinal++, &next);
        }
    }
}

/* If another kind would make the header sound, the damage is to the kind. */
static uint32_t likely_kind(object_layout raw) {
    uint32_t stored = le32toh(raw.kind);
    for (uint32_t kind = OBJECT_REGISTRY; kind <= OBJECT_SEGMENT; kind++) {
        raw.kind = htole32(kind);
        if (is_sound(SLICE_OF(raw))) {
            return kind;
        }
    }
    return stored;
}

static const char *header_damage(arena *memory, const object_layout *raw) {
    if (memcmp(raw->magic, OBJECT_MAGIC, sizeof raw->magic) != 0) {
        return "it does not begin with GROWLER";
    }
    if (!is_sound(SLICE_OF(*raw))) {
        return "its checksum does not match";
    }
    if (le16toh(raw->least_reader_version) > FORMAT_VERSION) {
        return arena_printf(
            memory,
            "it needs a reader of format %d, and this release reads format %d: upgrade Growler",
            le16toh(raw->least_reader_version), FORMAT_VERSION);
    }
    return kind_name(le32toh(raw->kind)) == NULL ? "this release does not know its kind" : NULL;
}

static const char *segment_kind_name(slice body) {
    static const char *const kinds[][2] = {{"directory", "directory segment"},
                                           {"tables", "table segment"},
                                           {"log", "log segment"},
                                           {"keys", "key segment"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (wire_find(body, &StoredSegment_descriptor, kinds[i][0], &(wire_field){0})) {
            return kinds[i][1];
        }
    }
    return "segment";
}

static void decode_segment(decoder *self, located_body body) {
    self->found.kind = segment_kind_name(body.bytes);
    self->part = "segment";
    emit_body(self, NULL, "segment", &StoredSegment_descriptor, body);
    slice rest = slice_from(self->object, OBJECT_HEADER_BYTES + body.bytes.size);
    if (rest.size > 0) {
        secrets_hide_by_look(self, rest);
        decoder_emit_unreadable(self, NULL, rest, "bytes follow its end");
    }
}

static void decode_root(decoder *self, const object_layout *raw, located_body body) {
    self->part = "checkpoint";
    emit_body(self, NULL, "checkpoint", &StoredCheckpoint_descriptor, body);
    wire_field position;
    bool has_position = wire_find(body.bytes, &StoredCheckpoint_descriptor, "position", &position);
    bool is_trusted = is_sound(SLICE_OF(*raw));
    expectation next = {
        .place = {le64toh(raw->generation), has_position ? position.integer : 0,
                  le64toh(raw->checksum)},
        .knows_generation = is_trusted,
        .knows_position = body.damage == NULL,
        .knows_predecessor = is_trusted,
    };
    decode_frames(self, OBJECT_HEADER_BYTES + body.bytes.size, next);
}

static void decode_parts(decoder *self) {
    SCOPED(arena_release) arena scratch = {0};
    object_layout raw;
    self->part = "header";
    if (self->object.size < sizeof raw) {
        emit_header(self, NULL, object_members, self->object,
                    arena_printf(&scratch, "the object is only %zu bytes long", self->object.size));
        return;
    }
    slice header = slice_part(self->object, 0, sizeof raw);
    memcpy(&raw, header.data, sizeof raw);
    located_body body =
        locate_body(self, &scratch, header, le64toh(raw.body_size), le64toh(raw.body_checksum));
    emit_header(self, NULL, object_members, header, header_damage(&scratch, &raw));
    uint32_t kind = likely_kind(raw);
    if (kind_name(kind) != NULL) {
        self->found.kind = kind_name(kind);
    }
    if (kind == OBJECT_SEGMENT) {
        decode_segment(self, body);
    } else {
        decode_root(self, &raw, body);
    }
}

findings decode_object(arena *memory, slice object, size_t inflated_bytes_max, field_sink sink) {
    decoder self = {.memory = memory,
                    .object = object,
                    .sink = sink,
                    .found = {.kind = "unknown"},
                    .secret = arena_defer(memory, free, memory_new(object.size + 1)),
                    .inflated_room = inflated_bytes_max};
    decode_parts(&self);
    tree_release(&self.entry_names);
    self.found.secret = self.secret;
    return self.found;
}
