#include "lib/journal/rebase.h"

#include "lib/proto/proto.h"

bool rebase_suits(const checkpoint *offer, const root *seen) {
    const segment *base = offer->decoded.base;
    /* A roll's directory is new too, to a replica that has not read the last fold. */
    return base != NULL && (seen == NULL || base != seen->contents.base) &&
           base->reference->directory == offer->decoded.ledger.position;
}

bool rebase_is_possible(const checkpoint *offer, const root *later) {
    uint64_t generation = segment_built_from(offer->decoded.base);
    return root_first_open_generation(later) <= generation && generation < later->header.generation;
}

/* The checksum of the header or frame that ends at a position. */
static status find_end(const root *later, slice bytes, uint64_t position, uint64_t *out) {
    *out = later->header_checksum;
    for (size_t offset = later->checkpoint_end; offset < later->size;) {
        framed frame = frame_reread(slice_from(bytes, offset));
        if (frame.position == position) {
            return OK;
        }
        *out = frame.checksum;
        offset += frame.size;
    }
    REQUIRE(position == later->contents.state.position, STALE_CHECKPOINT,
            "the root has no frame that ends where this checkpoint does");
    return OK;
}

static void name_segment(arena *memory, StoredCheckpoint *into, const segment *kept) {
    PROTO_PUSH(memory, into, segments, (StoredSegmentReference *)kept->reference);
}

static void name_segments(arena *memory, const contents *folded, const contents *later,
                          StoredCheckpoint *into) {
    into->segments = NULL;
    into->n_segments = 0;
    name_segment(memory, into, folded->base);
    segment_list logs = segments_of_kind(memory, later->segments, SEGMENT_OF(LOG));
    for (size_t i = 0; i < logs.count; i++) {
        if (logs.items[i]->reference->log->last > folded->base->reference->directory) {
            name_segment(memory, into, logs.items[i]);
        }
    }
    /* One that a roll has let go since may have been collected. */
    int64_t expired_ms = later->ledger.requests_forgotten_through_ms;
    into->requests_forgotten_through_ms =
        MAX(folded->ledger.requests_forgotten_through_ms, expired_ms);
    segment_list keys = segments_of_kind(memory, folded->segments, SEGMENT_OF(KEYS));
    for (size_t i = 0; i < keys.count; i++) {
        if ((int64_t)keys.items[i]->reference->keys->last > expired_ms) {
            name_segment(memory, into, keys.items[i]);
        }
    }
}

status rebase_offer(checkpoint *offer, const root *later, slice later_bytes,
                    const segment_store *store, arena *memory) {
    SCOPED(arena_release) arena scratch = {0};
    StoredCheckpoint *offered = NULL;
    StoredCheckpoint *present = NULL;
    slice body =
        slice_part(later_bytes, OBJECT_HEADER_BYTES, later->checkpoint_end - OBJECT_HEADER_BYTES);
    TRY(PROTO_UNPACK(&scratch, StoredCheckpoint, PROTO_FROM_STORAGE, offer->bytes, &offered));
    TRY(PROTO_UNPACK(&scratch, StoredCheckpoint, PROTO_FROM_STORAGE, body, &present));
    /* The position, history and writers are those of whichever reaches further. */
    StoredCheckpoint *joined = offered->position > present->position ? offered : present;
    uint64_t last_frame_checksum = 0;
    TRY(find_end(later, later_bytes, joined->position, &last_frame_checksum));
    name_segments(&scratch, &offer->decoded, &later->contents, joined);
    SCOPED(checkpoint_release) checkpoint earlier = TAKE(*offer);
    return checkpoint_open(last_frame_checksum, proto_pack(memory, &joined->base), &earlier.decoded,
                           store, offer);
}
