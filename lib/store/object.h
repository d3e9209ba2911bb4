/* What is asked of a store and what it answers. No I/O here: the journal's core speaks these too.
 */
#pragma once

#include "lib/base/base.h"

/* Opaque, and different after every change to an object. */
typedef struct {
    char text[128];
} object_version;

typedef struct {
    uint64_t offset;               /* Past the end gives no bytes, and is no error. */
    object_version unless_version; /* If not empty, this version is answered READ_UNCHANGED. */
    size_t bytes_max;              /* More is LIMIT_EXCEEDED. 0 for no limit. */
} read_request;

typedef struct {
    enum { READ_FOUND, READ_UNCHANGED, READ_MISSING } outcome;
    object_version version; /* Of the bytes. Set for READ_FOUND only. */
    slice bytes;
} read_result;

typedef struct {
    enum {
        WRITE_CREATE,  /* Only if there is no such object. */
        WRITE_REPLACE, /* Only if the object has the expected version. */
        WRITE_APPEND,  /* Only if it has the expected version, and is `offset` bytes long. */
    } kind;
    object_version expected;
    uint64_t offset;
    slice bytes;
    bool appendable; /* For a create or a replace: appends will follow. Only after a probe. */
} write_request;

/* A write has one of these outcomes. The first, a zero, is the one that is safe to assume. */
typedef enum {
    WRITE_UNKNOWN, /* It may have landed, or may still land. */
    WRITE_APPLIED, /* It is durable. */
    WRITE_REFUSED, /* Its condition failed, perhaps because of an earlier copy of itself. */
    WRITE_FAILED,  /* It was not written, and never will be. */
} write_outcome;

typedef struct {
    write_outcome outcome;
    object_version version; /* The new one, for WRITE_APPLIED. */
    status cause;           /* Owned. Set for WRITE_UNKNOWN and WRITE_FAILED only. */
    /* With a failed or unknown append: the object takes no more of them until it is replaced. */
    bool needs_replace;
} write_result;
