/* Idempotency keys as a key segment holds them. */
#pragma once

#include "lib/format/segment.h"

typedef struct {
    const uint8_t *key; /* REQUEST_KEY_BYTES of them. */
    uint64_t fingerprint;
    uint64_t position;
    int64_t time_ms;              /* From a segment, that of its latest. */
    const StoredRefusal *refusal; /* NULL if it committed. */
} remembered_request;

typedef struct {
    remembered_request *items;
    size_t count;
} remembered_list;

/* Begins a key with the time at which its client made it, so that a new key is in no segment's
 * span, and none has to be read for it. */
void key_set_made_ms(uint8_t *key, int64_t made_ms);
uint64_t key_made_ms(const uint8_t *key);

/* By its reference alone. */
bool key_segment_may_hold(const segment *keys, const uint8_t *key);

/* Both need the body to be kept, and borrow from it. */
bool key_segment_find(const segment *keys, const uint8_t *key, remembered_request *out);
void key_segment_append_to(arena *memory, const segment *keys, remembered_list *all);

/* Sorts the requests, of which there is at least one, and fills in the reference's spans. */
const StoredSegment *key_segment_build(arena *memory, remembered_list requests,
                                       StoredSegmentReference *reference);

/* Sorts the requests, and adds them to a checkpoint that names no segment. */
void keys_store_in_checkpoint(arena *memory, remembered_list requests, StoredCheckpoint *out);
