/* The fixed-size headers around the protobuf bodies of a stored object. See docs/format.md.
 *
 *     header | checkpoint | frame header | frame body | frame header | frame body | ...
 *
 * Each header's checksum covers its body's, and each frame names the checksum of the header before
 * it, so the last checksum identifies every byte of the object. */
#pragma once

#include "lib/base/uuid.h"

enum {
    FORMAT_VERSION = 1, /* The newest that this release reads and writes. */
    OBJECT_HEADER_BYTES = 80,
    FRAME_HEADER_BYTES = 40,
};

typedef enum { OBJECT_REGISTRY = 1, OBJECT_ROOT = 2, OBJECT_SEGMENT = 3 } object_kind;

typedef struct {
    uint16_t least_reader_version;
    uint16_t least_writer_version;
    object_kind kind;
    uuid owner;       /* The catalog's uuid, or the registry's own. */
    uuid incarnation; /* Changed by a restore. */
    uint64_t generation;
} object_header;

/* What the next frame must name. */
typedef struct {
    uint64_t generation;
    uint64_t position; /* The number of records before it. */
    uint64_t predecessor;
} frame_place;

/* A header and its body, checked. */
typedef struct {
    slice body;
    size_t size;       /* Of both. */
    uint64_t checksum; /* Of the header. */
    uint64_t position; /* Of a frame: the number of records before it. */
} framed;

/* The first 8 bytes, little-endian, of BLAKE2b-128. */
uint64_t format_checksum(slice bytes);

/* Both append a header and the body, and return the header's checksum. */
uint64_t object_header_write(buffer *out, const object_header *header, slice body);
uint64_t frame_write(buffer *out, frame_place place, slice body);

/* STORE_DAMAGED, or UNSUPPORTED_FORMAT for an object that needs a newer reader. */
MUST_USE status object_header_read(slice object, object_header *header, framed *out);

/* Reads the frame at the start of `rest`. STORE_DAMAGED if it is cut short, altered, or not the one
 * for this place. */
MUST_USE status frame_read(slice rest, frame_place place, framed *out);

/* Whether `rest` is less than one frame, and sound as far as can be told. */
bool frame_is_torn(slice rest, frame_place place);

/* The frame at the start of bytes that frame_read has accepted before. */
framed frame_reread(slice rest);
