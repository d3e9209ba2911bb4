#include "lib/journal/ledger.h"

#include "lib/proto/proto.h"

/* A writer that is forgotten too early loses only the answer, never the commit. */
#define WRITER_RETENTION_MS INT64_C(21600000)

ledger ledger_copy(const ledger *original) {
    ledger copy = *original;
    copy.writers = tree_copy(original->writers);
    copy.requests = tree_copy(original->requests);
    return copy;
}

void ledger_release(ledger *book) {
    tree_release(&book->writers);
    tree_release(&book->requests);
}

static void put_writer(ledger *book, const StoredWriter *writer) {
    SCOPED(shared_release) const StoredWriter *kept = PROTO_SHARE(writer);
    tree_put(&book->writers, TREE_KEY(writer->id), kept);
}

static void put_request(ledger *book, const StoredRememberedRequest *request) {
    SCOPED(shared_release) const StoredRememberedRequest *kept = PROTO_SHARE(request);
    tree_put(&book->requests, slice_of_proto(request->outcome->key), kept);
}

void ledger_note_write(ledger *book, const StoredFrame *frame, uint64_t position) {
    StoredWriter writer = STORED_WRITER__INIT;
    writer.id = frame->writer_id;
    writer.sequence = frame->sequence;
    writer.position = position;
    writer.time_ms = frame->time_ms;
    put_writer(book, &writer);
}

void ledger_note_request(ledger *book, const StoredRequestOutcome *outcome, uint64_t position,
                         int64_t time_ms) {
    StoredRememberedRequest request = STORED_REMEMBERED_REQUEST__INIT;
    request.outcome = (StoredRequestOutcome *)outcome;
    request.position = position;
    request.time_ms = time_ms;
    put_request(book, &request);
}

write_outcome ledger_judge_write(const ledger *book, uint64_t writer_id, uint64_t sequence,
                                 uint64_t base_position) {
    const StoredWriter *writer = tree_get(book->writers, TREE_KEY(writer_id));
    if (writer != NULL) {
        return writer->sequence == sequence ? WRITE_APPLIED : WRITE_REFUSED;
    }
    return book->writers_forgotten_through > base_position ? WRITE_UNKNOWN : WRITE_REFUSED;
}

const StoredRememberedRequest *ledger_find_request(const ledger *book, slice key) {
    return tree_get(book->requests, key);
}

void ledger_store(arena *memory, const ledger *book, int64_t now_ms, int64_t retention_ms,
                  StoredCheckpoint *out) {
    out->writers_forgotten_through = book->writers_forgotten_through;
    for (tree_cursor at = tree_start(book->writers); tree_next(&at);) {
        const StoredWriter *writer = at.value;
        if (writer->time_ms < now_ms - WRITER_RETENTION_MS) {
            out->writers_forgotten_through = MAX(out->writers_forgotten_through, writer->position);
        } else {
            PROTO_PUSH(memory, out, writers, (StoredWriter *)writer);
        }
    }
    out->requests_forgotten_through_ms = book->requests_forgotten_through_ms;
    for (tree_cursor at = tree_start(book->requests); tree_next(&at);) {
        const StoredRememberedRequest *request = at.value;
        if (request->time_ms < now_ms - retention_ms) {
            out->requests_forgotten_through_ms =
                MAX(out->requests_forgotten_through_ms, request->time_ms);
        } else {
            PROTO_PUSH(memory, out, requests, (StoredRememberedRequest *)request);
        }
    }
}

status ledger_restore(const StoredCheckpoint *checkpoint, ledger *out) {
    *out = (ledger){.writers_forgotten_through = checkpoint->writers_forgotten_through,
                    .requests_forgotten_through_ms = checkpoint->requests_forgotten_through_ms};
    for (size_t i = 0; i < checkpoint->n_writers; i++) {
        put_writer(out, checkpoint->writers[i]);
    }
    for (size_t i = 0; i < checkpoint->n_requests; i++) {
        REQUIRE(checkpoint->requests[i]->outcome != NULL, STORE_DAMAGED,
                "a request has no outcome");
        put_request(out, checkpoint->requests[i]);
    }
    return OK;
}
