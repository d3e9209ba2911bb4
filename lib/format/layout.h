/* The two headers as they lie in an object. To read or write one, use framing.h. */
#pragma once

#include "lib/format/framing.h"

#define OBJECT_MAGIC "GROWLER\n"

/* Both layouts are little-endian, and have no padding. */
typedef struct {
    char magic[8];
    uint16_t least_reader_version;
    uint16_t least_writer_version;
    uint32_t kind;
    uuid owner;
    uuid incarnation;
    uint64_t generation;
    uint64_t body_size;
    uint64_t body_checksum;
    uint64_t checksum;
} object_layout;
_Static_assert(sizeof(object_layout) == OBJECT_HEADER_BYTES, "the object header has padding");

typedef struct {
    uint32_t body_size;
    uint32_t generation; /* The low half. The predecessors cover the whole. */
    uint64_t position;
    uint64_t predecessor;
    uint64_t body_checksum;
    uint64_t checksum;
} frame_layout;
_Static_assert(sizeof(frame_layout) == FRAME_HEADER_BYTES, "the frame header has padding");

/* What a header's last field should be. It covers the others. */
uint64_t header_checksum(slice header);
