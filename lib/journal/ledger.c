#include "lib/journal/ledger.h"

#include <endian.h>

#include "lib/proto/proto.h"

/* A writer that is forgotten too early loses only the answer, never the commit. */
#define WRITER_RETENTION_MS INT64_C(21600000)

ledger ledger_copy(const ledger *original) {
    ledger copy = *original;
    copy.writers = tree_copy(original->writers);
    copy.requests = tree_copy(original->requests);
    copy.key_segments = tree_copy(original->key_segments);
    return copy;
}

void ledger_release(ledger *book) {
    tree_release(&book->writers);
    tree_release(&book->requests);
    tree_release(&book->key_segments);
}

void ledger_take_requests(ledger *book, const ledger *other) {
    tree_release(&book->requests);
    book->requests = tree_copy(other->requests);
    book->oldest_request_ms = other->oldest_request_ms;
}

void ledger_set_key_segments(ledger *book, segment_list keys) {
    tree_release(&book->key_segments);
    book->segment_keys_made_through_ms = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const StoredSegmentReference *reference = keys.items[i]->reference;
        tree_put(&book->key_segments, slice_of_text(reference->name), keys.items[i]);
        book->segment_keys_made_through_ms =
            MAX(book->segment_keys_made_through_ms, reference->keys_made_ms->last);
    }
}

static void put_writer(ledger *book, const StoredWriter *writer) {
    SCOPED(shared_release) const StoredWriter *kept = PROTO_SHARE(writer);
    tree_put(&book->writers, TREE_KEY(writer->id), kept);
}

static status put_request(ledger *book, const StoredRememberedRequest *request) {
    REQUIRE(request->outcome != NULL && request->outcome->key.len == REQUEST_KEY_BYTES,
            STORE_DAMAGED, "a request has no key");
    if (book->requests.count == 0 || request->time_ms < book->oldest_request_ms) {
        book->oldest_request_ms = request->time_ms;
    }
    SCOPED(shared_release) const StoredRememberedRequest *kept = PROTO_SHARE(request);
    tree_put(&book->requests, slice_of_proto(request->outcome->key), kept);
    return OK;
}

void ledger_note_frame(ledger *book, const StoredFrame *frame, slice body) {
    const uint64_t chained[] = {htole64(book->history), htole64(format_checksum(body))};
    book->history = format_checksum(SLICE_OF(chained));
    book->position += frame->n_records;
    StoredWriter writer = STORED_WRITER__INIT;
    writer.id = frame->writer_id;
    writer.sequence = frame->sequence;
    writer.position = book->position;
    writer.time_ms = frame->time_ms;
    put_writer(book, &writer);
}

status ledger_note_request(ledger *book, const StoredRequestOutcome *outcome, uint64_t position,
                           int64_t time_ms) {
    StoredRememberedRequest request = STORED_REMEMBERED_REQUEST__INIT;
    request.outcome = (StoredRequestOutcome *)outcome;
    request.position = position;
    request.time_ms = time_ms;
    return put_request(book, &request);
}

write_outcome ledger_judge_write(const ledger *book, uint64_t writer_id, uint64_t sequence,
                                 uint64_t base_position) {
    const StoredWriter *writer = tree_get(book->writers, TREE_KEY(writer_id));
    if (writer != NULL) {
        return writer->sequence == sequence ? WRITE_APPLIED : WRITE_REFUSED;
    }
    return book->writers_forgotten_through > base_position ? WRITE_UNKNOWN : WRITE_REFUSED;
}

last_write ledger_last_write(const ledger *book) {
    last_write latest = {0};
    for (tree_cursor at = tree_start(book->writers); tree_next(&at);) {
        const StoredWriter *writer = at.value;
        if (writer->position > latest.position) {
            latest = (last_write){writer->id, writer->position};
        }
    }
    return latest;
}

size_t ledger_rivals_after(const ledger *book, uint64_t writer_id, uint64_t position) {
    size_t count = 0;
    for (tree_cursor at = tree_start(book->writers); tree_next(&at);) {
        const StoredWriter *writer = at.value;
        count += writer->id != writer_id && writer->position > position;
    }
    return count;
}

bool ledger_continues(const ledger *later, const ledger *earlier) {
    for (tree_cursor at = tree_start(earlier->writers); tree_next(&at);) {
        const StoredWriter *then = at.value;
        const StoredWriter *now = tree_get(later->writers, at.key);
        if (now == NULL ? later->writers_forgotten_through < then->position
                        : now->position < then->position) {
            return false;
        }
    }
    return true;
}

static remembered_request remembered(const StoredRememberedRequest *stored) {
    const StoredRequestOutcome *outcome = stored->outcome;
    return (remembered_request){outcome->key.data, outcome->fingerprint, stored->position,
                                stored->time_ms, outcome->refusal};
}

recall ledger_recall(const ledger *book, const uint8_t *key, remembered_request *out) {
    const StoredRememberedRequest *recent =
        tree_get(book->requests, (slice){key, REQUEST_KEY_BYTES});
    if (recent != NULL) {
        *out = remembered(recent);
        return RECALL_FOUND;
    }
    if (key_made_ms(key) > book->segment_keys_made_through_ms) {
        return RECALL_NOTHING;
    }
    recall result = RECALL_NOTHING;
    for (tree_cursor at = tree_start(book->key_segments); tree_next(&at);) {
        if (!key_segment_may_hold(at.value, key)) {
            continue;
        }
        if (segment_kept(at.value) == NULL) {
            result = RECALL_NEEDS_SEGMENTS;
        } else if (key_segment_find(at.value, key, out)) {
            return RECALL_FOUND;
        }
    }
    return result;
}

segment_list ledger_unread_segments(arena *memory, const ledger *book, const uint8_t *key) {
    segment_list unread = {0};
    for (tree_cursor at = tree_start(book->key_segments); tree_next(&at);) {
        if (key_segment_may_hold(at.value, key) && segment_kept(at.value) == NULL) {
            ARENA_PUSH(memory, unread.items, unread.count, at.value);
        }
    }
    return unread;
}

void ledger_store_writers(arena *memory, const ledger *book, int64_t now_ms,
                          StoredCheckpoint *out) {
    out->position = book->position;
    out->history = book->history;
    out->requests_forgotten_through_ms = book->requests_forgotten_through_ms;
    out->writers_forgotten_through = book->writers_forgotten_through;
    for (tree_cursor at = tree_start(book->writers); tree_next(&at);) {
        const StoredWriter *writer = at.value;
        if (writer->time_ms < now_ms - WRITER_RETENTION_MS) {
            out->writers_forgotten_through = MAX(out->writers_forgotten_through, writer->position);
        } else {
            PROTO_PUSH(memory, out, writers, (StoredWriter *)writer);
        }
    }
}

remembered_list ledger_requests_since(arena *memory, const ledger *book, int64_t since_ms,
                                      StoredCheckpoint *out) {
    remembered_list kept = {0};
    for (tree_cursor at = tree_start(book->requests); tree_next(&at);) {
        const StoredRememberedRequest *request = at.value;
        if (request->time_ms < since_ms) {
            out->requests_forgotten_through_ms =
                MAX(out->requests_forgotten_through_ms, request->time_ms);
        } else {
            ARENA_PUSH(memory, kept.items, kept.count, remembered(request));
        }
    }
    return kept;
}

status ledger_restore(ledger *book, const StoredCheckpoint *checkpoint) {
    book->position = checkpoint->position;
    book->history = checkpoint->history;
    book->writers_forgotten_through = checkpoint->writers_forgotten_through;
    book->requests_forgotten_through_ms = checkpoint->requests_forgotten_through_ms;
    tree_release(&book->writers);
    for (size_t i = 0; i < checkpoint->n_writers; i++) {
        put_writer(book, checkpoint->writers[i]);
    }
    for (size_t i = 0; i < checkpoint->n_requests; i++) {
        TRY(put_request(book, checkpoint->requests[i]));
    }
    return OK;
}
