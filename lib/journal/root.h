/* One version of a root (or of the registry), read and checked (invariants 4 and 7). */
#pragma once

#include "lib/format/framing.h"
#include "lib/journal/contents.h"

/* All but the bytes. Copies share structure. A zeroed one stands for a root not yet read. */
typedef struct {
    object_header header;
    size_t checkpoint_end;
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

/* Reads the header and the checkpoint. `earlier` lends its events. */
MUST_USE status root_open(slice object, const root *earlier, root *out);

/* Replays the frames that follow the root's last. With `may_be_torn`, a last frame that is cut
 * short is left out, which shows in the root's size. */
MUST_USE status root_extend(root *current, slice frames, bool may_be_torn);

/* A checkpoint of a root, as far as one of its frames. */
typedef struct {
    uint64_t last_frame_checksum;
    slice bytes;
    contents decoded;
} checkpoint;

/* The next generation of `old`, whose bytes are `old_bytes`: the checkpoint, then every frame that
 * it doesn't cover. STALE_CHECKPOINT if the checkpoint isn't of this generation. */
MUST_USE status root_rewrite(const root *old, slice old_bytes, const checkpoint *folded, root *out,
                             buffer *out_bytes);

/* Appends a frame, whose records the root's contents already hold. */
void root_add_frame(root *current, const StoredFrame *frame, buffer *out_bytes);

/* Whether its next write may be an append, given a store that has them. */
bool root_wants_appends(const root *current);

/* How full its log is, where 1 is the limit at which a catalog process compacts it unaided. */
double root_log_fullness(const root *current, bool store_appends);
