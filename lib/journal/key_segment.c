#include "lib/journal/key_segment.h"

#include <endian.h>
#include <stdlib.h>

#include "lib/proto/proto.h"

enum { MADE_BYTES = 6, MADE_SHIFT = 64 - 8 * MADE_BYTES };

void key_set_made_ms(uint8_t *key, int64_t made_ms) {
    memcpy(key, &(uint64_t){htobe64((uint64_t)made_ms << MADE_SHIFT)}, MADE_BYTES);
}

uint64_t key_made_ms(const uint8_t *key) {
    uint64_t start = 0;
    memcpy(&start, key, sizeof start);
    return be64toh(start) >> MADE_SHIFT;
}

bool key_segment_may_hold(const segment *keys, const uint8_t *key) {
    const StoredSpan *made = keys->reference->keys_made_ms;
    return made->first <= key_made_ms(key) && key_made_ms(key) <= made->last;
}

static remembered_request row_of(const segment *keys, size_t row) {
    const StoredKeyColumns *columns = segment_kept(keys)->keys;
    uint32_t refusal = columns->refusal_numbers[row];
    return (remembered_request){columns->keys.data + row * REQUEST_KEY_BYTES,
                                columns->fingerprints[row], columns->positions[row],
                                (int64_t)keys->reference->keys->last,
                                refusal == 0 ? NULL : columns->refusals[refusal - 1]};
}

static int compare_keys(const void *left, const void *right) {
    return memcmp(left, right, REQUEST_KEY_BYTES);
}

bool key_segment_find(const segment *keys, const uint8_t *key, remembered_request *out) {
    const StoredKeyColumns *columns = segment_kept(keys)->keys;
    const uint8_t *found =
        bsearch(key, columns->keys.data, columns->n_positions, REQUEST_KEY_BYTES, compare_keys);
    if (found != NULL) {
        *out = row_of(keys, (size_t)(found - columns->keys.data) / REQUEST_KEY_BYTES);
    }
    return found != NULL;
}

void key_segment_append_to(arena *memory, const segment *keys, remembered_list *all) {
    for (size_t row = 0; row < segment_kept(keys)->keys->n_positions; row++) {
        ARENA_PUSH(memory, all->items, all->count, row_of(keys, row));
    }
}

static int by_key(const void *left, const void *right) {
    return compare_keys(((const remembered_request *)left)->key,
                        ((const remembered_request *)right)->key);
}

static void sort(remembered_list requests) {
    if (requests.count > 1) {
        qsort(requests.items, requests.count, sizeof *requests.items, by_key);
    }
}

const StoredSegment *key_segment_build(arena *memory, remembered_list requests,
                                       StoredSegmentReference *reference) {
    sort(requests);
    StoredKeyColumns *columns = PROTO_NEW(memory, StoredKeyColumns);
    StoredSpan *committed = PROTO_NEW(memory, StoredSpan);
    committed->first = UINT64_MAX;
    buffer keys = {0};
    for (size_t i = 0; i < requests.count; i++) {
        const remembered_request *each = &requests.items[i];
        if (i > 0 && by_key(each - 1, each) == 0) {
            continue; /* A reader would refuse the whole segment. */
        }
        buffer_append(&keys, (slice){each->key, REQUEST_KEY_BYTES});
        PROTO_PUSH(memory, columns, fingerprints, each->fingerprint);
        PROTO_PUSH(memory, columns, positions, each->position);
        if (each->refusal != NULL) {
            PROTO_PUSH(memory, columns, refusals, (StoredRefusal *)each->refusal);
        }
        PROTO_PUSH(memory, columns, refusal_numbers,
                   each->refusal == NULL ? 0 : (uint32_t)columns->n_refusals);
        committed->first = MIN(committed->first, (uint64_t)MAX(each->time_ms, 0));
        committed->last = MAX(committed->last, (uint64_t)MAX(each->time_ms, 0));
    }
    columns->keys = proto_bytes(arena_adopt(memory, &keys));
    reference->content_case = SEGMENT_OF(KEYS);
    reference->keys = committed;
    reference->keys_made_ms = PROTO_NEW(memory, StoredSpan);
    reference->keys_made_ms->first = key_made_ms(requests.items[0].key);
    reference->keys_made_ms->last = key_made_ms(requests.items[requests.count - 1].key);
    StoredSegment *body = PROTO_NEW(memory, StoredSegment);
    body->keys = columns;
    return body;
}

void keys_store_in_checkpoint(arena *memory, remembered_list requests, StoredCheckpoint *out) {
    sort(requests);
    for (size_t i = 0; i < requests.count; i++) {
        const remembered_request *each = &requests.items[i];
        StoredRememberedRequest *stored = PROTO_NEW(memory, StoredRememberedRequest);
        stored->outcome = PROTO_NEW(memory, StoredRequestOutcome);
        stored->outcome->key = proto_bytes((slice){each->key, REQUEST_KEY_BYTES});
        stored->outcome->fingerprint = each->fingerprint;
        stored->outcome->refusal = (StoredRefusal *)each->refusal;
        stored->position = each->position;
        stored->time_ms = each->time_ms;
        PROTO_PUSH(memory, out, requests, stored);
    }
}
