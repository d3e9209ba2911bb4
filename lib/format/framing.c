#include "lib/format/framing.h"

#include <endian.h>
#include <sodium.h>

#include "lib/format/layout.h"

uint64_t format_checksum(slice bytes) {
    uint64_t hash[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
    crypto_generichash((uint8_t *)hash, sizeof hash, bytes.data, bytes.size, NULL, 0);
    return le64toh(hash[0]);
}

uint64_t header_checksum(slice header) {
    return format_checksum(slice_part(header, 0, header.size - sizeof(uint64_t)));
}

uint64_t object_header_write(buffer *out, const object_header *header, slice body) {
    object_layout raw = {
        .least_reader_version = htole16(header->least_reader_version),
        .least_writer_version = htole16(header->least_writer_version),
        .kind = htole32(header->kind),
        .owner = header->owner,
        .incarnation = header->incarnation,
        .generation = htole64(header->generation),
        .body_size = htole64(body.size),
        .body_checksum = htole64(format_checksum(body)),
    };
    memcpy(raw.magic, OBJECT_MAGIC, sizeof raw.magic);
    raw.checksum = htole64(header_checksum(SLICE_OF(raw)));
    buffer_append(out, SLICE_OF(raw));
    buffer_append(out, body);
    return le64toh(raw.checksum);
}

uint64_t frame_write(buffer *out, frame_place place, slice body) {
    ASSERT(body.size <= UINT32_MAX);
    frame_layout raw = {
        .body_size = htole32((uint32_t)body.size),
        .generation = htole32((uint32_t)place.generation),
        .position = htole64(place.position),
        .predecessor = htole64(place.predecessor),
        .body_checksum = htole64(format_checksum(body)),
    };
    raw.checksum = htole64(header_checksum(SLICE_OF(raw)));
    buffer_append(out, SLICE_OF(raw));
    buffer_append(out, body);
    return le64toh(raw.checksum);
}

status object_header_read(slice object, object_header *header, framed *out) {
    object_layout raw;
    REQUIRE(object.size >= sizeof raw, STORE_DAMAGED,
            "header at offset 0: the object is only %zu bytes long", object.size);
    memcpy(&raw, object.data, sizeof raw);
    REQUIRE(memcmp(raw.magic, OBJECT_MAGIC, sizeof raw.magic) == 0, STORE_DAMAGED,
            "header at offset 0: it does not begin with GROWLER");
    REQUIRE(le64toh(raw.checksum) == header_checksum(SLICE_OF(raw)), STORE_DAMAGED,
            "header at offset 0: its checksum does not match");
    *header = (object_header){
        .least_reader_version = le16toh(raw.least_reader_version),
        .least_writer_version = le16toh(raw.least_writer_version),
        .kind = (object_kind)le32toh(raw.kind),
        .owner = raw.owner,
        .incarnation = raw.incarnation,
        .generation = le64toh(raw.generation),
    };
    REQUIRE(header->least_reader_version <= FORMAT_VERSION, UNSUPPORTED_FORMAT,
            "it needs a reader of format %d, and this release reads format %d: upgrade Growler",
            header->least_reader_version, FORMAT_VERSION);

    uint64_t body_size = le64toh(raw.body_size);
    REQUIRE(body_size <= object.size - sizeof raw, STORE_DAMAGED,
            "checkpoint at offset %zu: it is cut short, at %zu of %" PRIu64 " bytes", sizeof raw,
            object.size - sizeof raw, body_size);
    *out = (framed){slice_part(object, sizeof raw, body_size), sizeof raw + body_size,
                    le64toh(raw.checksum), 0};
    REQUIRE(le64toh(raw.body_checksum) == format_checksum(out->body), STORE_DAMAGED,
            "checkpoint at offset %zu: its checksum does not match", sizeof raw);
    return OK;
}

static status read_frame_header(slice rest, frame_place place, frame_layout *raw) {
    REQUIRE(rest.size >= sizeof *raw, STORE_DAMAGED, "its header is cut short");
    memcpy(raw, rest.data, sizeof *raw);
    REQUIRE(le64toh(raw->checksum) == header_checksum(SLICE_OF(*raw)), STORE_DAMAGED,
            "its header's checksum does not match");
    REQUIRE(le32toh(raw->generation) == (uint32_t)place.generation, STORE_DAMAGED,
            "it is of generation %" PRIu32 ", not %" PRIu64, le32toh(raw->generation),
            place.generation);
    REQUIRE(le64toh(raw->position) == place.position, STORE_DAMAGED,
            "it follows position %" PRIu64 ", not %" PRIu64, le64toh(raw->position),
            place.position);
    REQUIRE(le64toh(raw->predecessor) == place.predecessor, STORE_DAMAGED,
            "it names another predecessor");
    return OK;
}

status frame_read(slice rest, frame_place place, framed *out) {
    frame_layout raw = {0};
    TRY(read_frame_header(rest, place, &raw));
    REQUIRE(le32toh(raw.body_size) <= rest.size - sizeof raw, STORE_DAMAGED,
            "its body is cut short");
    *out = frame_reread(rest);
    REQUIRE(le64toh(raw.body_checksum) == format_checksum(out->body), STORE_DAMAGED,
            "its body's checksum does not match");
    return OK;
}

bool frame_is_torn(slice rest, frame_place place) {
    frame_layout raw = {0};
    SCOPED(status_release) status header = read_frame_header(rest, place, &raw);
    return rest.size < sizeof raw ||
           (!failed(header) && le32toh(raw.body_size) > rest.size - sizeof raw);
}

framed frame_reread(slice rest) {
    frame_layout raw;
    memcpy(&raw, slice_part(rest, 0, sizeof raw).data, sizeof raw);
    size_t body_size = le32toh(raw.body_size);
    return (framed){slice_part(rest, sizeof raw, body_size), sizeof raw + body_size,
                    le64toh(raw.checksum), le64toh(raw.position)};
}
