/* One version of a root (or of the registry), read and checked (invariants 4 and 7). */
#pragma once

#include "lib/format/framing.h"
#include "lib/journal/contents.h"

/* All but the bytes. Copies share structure. A zeroed one stands for a root not yet read. */
typedef struct {
    object_header header;
    size_t checkpoint_end;
    uint64_t header_checksum;
    size_t size; /* Without a torn tail. */
    size_t frame_count;
    uint64_t checksum; /* Of the last frame's header, or else of the object's. */
    contents contents;
} root;

MUST_USE root root_copy(const root *original);
void root_release(root *current);
#define root_release_at root_release

/* The bytes of a root at generation 0. `first_entry` is a catalog's own, or NULL for a registry. */
slice root_create(arena *memory, object_kind kind, uuid owner, uuid incarnation,
                  const StoredEntry *first_entry);

/* After the next three fail, the root that they were filling is fit only to be released.
 * Damage is named with its offset. */

/* Reads a whole object, and those of its segments that hold what `earlier` doesn't. That is an
 * earlier version, or a zeroed root. Fails as segment_read does if one of them can't be read. */
MUST_USE status root_open(slice object, const root *earlier, const segment_store *store,
                          bool may_be_torn, root *out);

/* Replays the frames that follow the root's last. With `may_be_torn`, a last frame that is cut
 * short is left out, which shows in the root's size. */
MUST_USE status root_extend(root *current, slice frames, bool may_be_torn);

/* A checkpoint of a root, as far as one of its frames or its header. */
typedef struct {
    uint64_t last_frame_checksum;
    slice bytes;
    contents decoded;
} checkpoint;

/* Decodes one that is offered, with the help of what is already `known`, which may be NULL. */
MUST_USE status checkpoint_open(uint64_t last_frame_checksum, slice bytes, const contents *known,
                                const segment_store *store, checkpoint *out);
void checkpoint_release(checkpoint *folded);
#define checkpoint_release_at checkpoint_release

/* The next generation of `old`, whose bytes are `old_bytes`: the checkpoint, then every frame that
 * it doesn't cover. STALE_CHECKPOINT if the checkpoint isn't of this generation. */
MUST_USE status root_rewrite(const root *old, slice old_bytes, const checkpoint *folded, root *out,
                             buffer *out_bytes);

/* Invariant 8: a segment that it doesn't name may be named later only if it was built from this
 * generation or a later one. That never falls. */
uint64_t root_first_open_generation(const root *current);

/* Appends a frame, packed as `body`, whose records the root's contents already hold. */
void root_add_frame(root *current, const StoredFrame *frame, slice body, buffer *out_bytes);

/* Whether its next write may be an append, given a store that has them. */
bool root_wants_appends(const root *current);

/* The size past which it names segments. */
size_t root_bytes_max(const root *current, bool store_appends);

/* The log that a catalog process compacts unaided. */
typedef struct {
    size_t bytes;
    size_t frames; /* 0 if their number does not count. */
} log_limits;
log_limits root_log_limits(const root *current, bool store_appends);

/* How full its log is, where 1 is the limit at which a catalog process compacts it unaided. */
double root_log_fullness(const root *current, bool store_appends);

/* Whether it is small enough to be compacted within a write, with no segment. */
bool root_folds_in_place(const root *current, bool store_appends);

/* For a segment that was not found, given a root that was read afterwards: STORE_DAMAGED if that
 * still names it, and otherwise CONTENDED, as the caller's state was out of date. */
MUST_USE status root_explain_missing(const root *later, segment_list wanted, status cause);
