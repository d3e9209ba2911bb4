/* The immutable objects that hold what has outgrown a root. See docs/format.md. */
#pragma once

#include <stdatomic.h>

#include "lib/base/tree.h"
#include "lib/format/framing.h"
#include "protos/growler/format/v1/journal.pb-c.h"

enum { REQUEST_KEY_BYTES = 16 };

/* One catalog's segments, by name. Every function may block. The services give a folder in storage,
 * and the simulator one of its own. */
typedef struct {
    void *context;
    /* FILE_NOT_FOUND if there is none. */
    status (*read)(void *context, const char *name, arena *memory, slice *out);
    status (*create)(void *context, const char *name, slice bytes);
    status (*list)(void *context, arena *memory, text_list *out);
    status (*remove)(void *context, const char *name);
    /* As parallel_for. */
    status (*each)(size_t count, status (*work)(void *job, size_t index), void *job);
} segment_store;

#define SEGMENT_OF(kind) STORED_SEGMENT_REFERENCE__CONTENT_##kind
typedef StoredSegmentReference__ContentCase segment_kind;

/* A shared block: a segment that a root names, and its body once that has been asked for. */
typedef struct {
    const StoredSegmentReference *reference;
    _Atomic(const struct kept_body *) kept;
} segment;

typedef struct {
    const segment **items;
    size_t count;
} segment_list;

/* STORE_DAMAGED for a reference that no writer makes. */
MUST_USE status segment_new(const StoredSegmentReference *reference, const segment **out);

/* Those of one kind in a tree of segments, by the start of their spans. */
segment_list segments_of_kind(arena *memory, tree all, segment_kind kind);
uint64_t segments_size(segment_list some);

/* The generation that a segment was built from. False for a name that is no segment's. */
MUST_USE bool segment_generation(const char *name, uint64_t *out);
uint64_t segment_built_from(const segment *named);

/* Failures name the segment. FILE_NOT_FOUND may mean only that a newer root has let it go. */

/* Checks a segment's object against its reference, and decodes it. */
MUST_USE status segment_decode(const segment *wanted, slice object, arena *memory,
                               const StoredSegment **out);
/* The body, which lasts as long as both the segment and the arena. */
MUST_USE status segment_read(const segment *wanted, const segment_store *store, arena *memory,
                             const StoredSegment **out);
/* The same for several at once. */
MUST_USE status segments_read(segment_list wanted, const segment_store *store, arena *memory,
                              const StoredSegment ***out);

/* Reads those that are not in memory, and keeps each body for as long as its segment lasts. */
MUST_USE status segments_keep(segment_list wanted, const segment_store *store);
/* The body that is kept, or NULL. No I/O. */
const StoredSegment *segment_kept(const segment *wanted);

/* Writes the segments of one checkpoint, several at a time. */
typedef struct {
    const segment_store *store;
    object_header header; /* Of the root that they are built from. */
    uuid seed;            /* Random. Their names are derived from it. */
    arena *memory;        /* For the references. */

    uint64_t count;
    arena queue_memory;
    struct queued_segment *queued;
    size_t queued_count;
} segment_writer;

/* Gives the reference its name, size and checksum. The segment exists after the next flush. */
MUST_USE status segment_write(segment_writer *writer, const StoredSegment *body,
                              StoredSegmentReference *reference);
MUST_USE status segment_writer_flush(segment_writer *writer);
void segment_writer_release(segment_writer *writer);
#define segment_writer_release_at segment_writer_release
