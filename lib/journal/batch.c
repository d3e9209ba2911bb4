#include "lib/journal/batch.h"

#include "lib/proto/proto.h"

#define BATCH_BYTES_TARGET (4 * MIB)
#define RECORD_BYTES_MAX (128 * MIB)

/* A client's clock may run ahead of ours, which makes its keys look younger than they are. */
#define CLIENT_CLOCK_LEAD_MS_MAX INT64_C(300000)

void batch_start(batch *out, const root *base, uint64_t writer_id, uint64_t sequence,
                 int64_t now_ms) {
    *out = (batch){.next = root_copy(base)};
    out->frame = PROTO_NEW(&out->memory, StoredFrame);
    out->frame->writer_id = writer_id;
    out->frame->sequence = sequence;
    out->frame->time_ms = now_ms;
    proto_append(&out->body, &out->frame->base);
}

void batch_release(batch *building) {
    arena_release(&building->memory);
    root_release(&building->next);
    contents_release(&building->before_records);
    buffer_release(&building->bytes);
    buffer_release(&building->body);
    *building = (batch){0};
}

static status check_writable(const batch *building) {
    REQUIRE(building->next.header.least_writer_version <= FORMAT_VERSION, UNSUPPORTED_FORMAT,
            "the catalog needs a writer of format %d, and this release writes format %d: upgrade "
            "Growler",
            building->next.header.least_writer_version, FORMAT_VERSION);
    return OK;
}

status batch_install(batch *building, slice base_bytes, const checkpoint *offer) {
    REQUIRE(!building->rewrites, STALE_CHECKPOINT, "another checkpoint is being installed");
    TRY(check_writable(building));
    ASSERT(batch_is_empty(building));
    SCOPED(root_release) root rewritten = {0};
    SCOPED(buffer_release) buffer bytes = {0};
    TRY(root_rewrite(&building->next, base_bytes, offer, &rewritten, &bytes));
    root_release(&building->next);
    building->next = TAKE(rewritten);
    building->bytes = TAKE(bytes);
    building->rewrites = true;
    return OK;
}

status batch_compact(batch *building, slice base_bytes) {
    SCOPED(arena_release) arena scratch = {0};
    slice bytes;
    TRY(contents_fold(&scratch, &building->next.contents, NULL, building->frame->time_ms, &bytes));
    /* Going on from the decoded bytes shows that they can be read, before they replace the log. */
    SCOPED(contents_release) contents decoded = {0};
    TRY(contents_restore(bytes, NULL, NULL, &decoded));
    return batch_install(building, base_bytes,
                         &(checkpoint){building->next.checksum, bytes, decoded});
}

static status replay_outcome(const remembered_request *earlier, journal_request *request) {
    REQUIRE(earlier->fingerprint == request->key.fingerprint, REQUEST_ID_REUSED,
            "this idempotency key was used for a different request");
    request->replayed = true;
    request->position = earlier->position;
    const StoredRefusal *refusal = earlier->refusal;
    if (refusal == NULL) {
        return OK;
    }
    reason why = reason_from_name(refusal->reason);
    return (status){why == REASON_NONE ? REASON_INVALID_ARGUMENT : why,
                    status_message("%s", refusal->message)};
}

static bool may_be_forgotten(const batch *building, const request_key *key) {
    const contents *current = &building->next.contents;
    int64_t horizon_ms = current->ledger.requests_forgotten_through_ms;
    int64_t lead_ms =
        MIN(CLIENT_CLOCK_LEAD_MS_MAX, current->state.settings.request_retention_ms / 2);
    return key->made_ms != 0 && horizon_ms != 0 && key->made_ms - lead_ms <= horizon_ms;
}

static StoredRequestOutcome *outcome_of(arena *memory, const request_key *key, status verdict) {
    StoredRequestOutcome *outcome = PROTO_NEW(memory, StoredRequestOutcome);
    outcome->key = proto_bytes(SLICE_OF(key->hash));
    outcome->fingerprint = key->fingerprint;
    if (failed(verdict)) {
        outcome->refusal = PROTO_NEW(memory, StoredRefusal);
        outcome->refusal->reason = reason_name(verdict.reason);
        outcome->refusal->message = verdict.message;
    }
    return outcome;
}

/* Records are applied in place, which saves copying paths of the trees for each. */
static void undo_part_of_record(batch *building) {
    contents *current = &building->next.contents;
    contents_release(current);
    *current = contents_copy(&building->before_records);
    for (size_t i = 0; i < building->frame->n_records; i++) {
        ASSERT(!failed(contents_apply_record(current, building->frame->records[i],
                                             building->frame->time_ms, DECODE_NOW)));
    }
}

/* The record is decoded as a reader will decode it, and applied but for the deltas that its planner
 * has replayed. So what can't be replayed is never written, and the request's memory may go. */
static status add_record(batch *building, arena *scratch, const StoredRecord *built,
                         const relation *const *planned) {
    /* Packed messages concatenate, so a frame with this alone adds it to the body. */
    StoredFrame alone = STORED_FRAME__INIT;
    PROTO_PUSH(scratch, &alone, records, (StoredRecord *)built);
    slice bytes = proto_pack(scratch, &alone.base);
    REQUIRE(bytes.size <= RECORD_BYTES_MAX, LIMIT_EXCEEDED,
            "the commit's record is larger than the limit of %zu MiB", RECORD_BYTES_MAX / MIB);
    if (building->frame->n_records == 0) {
        contents_release(&building->before_records);
        building->before_records = contents_copy(&building->next.contents);
    }
    StoredFrame *decoded = NULL;
    status replayed =
        PROTO_UNPACK(&building->memory, StoredFrame, PROTO_FROM_STORAGE, bytes, &decoded);
    if (!failed(replayed)) {
        replayed = contents_apply_planned(&building->next.contents, decoded->records[0],
                                          building->frame->time_ms, planned);
    }
    if (failed(replayed)) {
        undo_part_of_record(building);
        return status_as(REASON_INTERNAL,
                         status_wrap(replayed, "the commit's record cannot be replayed"));
    }
    PROTO_PUSH(&building->memory, building->frame, records, decoded->records[0]);
    buffer_append(&building->body, bytes);
    return OK;
}

static status judge(batch *building, journal_request *request) {
    const contents *current = &building->next.contents;
    const request_key *key = &request->key;
    if (key->present) {
        remembered_request earlier;
        recall recalled = ledger_recall(&current->ledger, key->hash, &earlier);
        if (recalled == RECALL_FOUND) {
            return replay_outcome(&earlier, request);
        }
        request->lacks_keys = recalled == RECALL_NEEDS_SEGMENTS;
        REQUIRE(!request->lacks_keys, CONTENDED, "the segment with its idempotency key is unread");
        REQUIRE(!may_be_forgotten(building, key), COMMIT_STATE_UNKNOWN,
                "this idempotency key is older than `fileio.catalog.committed.retention.ms`, so "
                "whether it was applied is no longer known");
    }
    TRY(check_writable(building));

    SCOPED(arena_release) arena scratch = {0};
    StoredRecord *record = PROTO_NEW(&scratch, StoredRecord);
    SCOPED(status_release)
    status verdict = request->build(request->context, &current->state, &scratch, record);
    if (failed(verdict)) {
        record = PROTO_NEW(&scratch, StoredRecord);
    }
    if (key->present && (!failed(verdict) || request_refusal_is_final(verdict.reason))) {
        record->request = outcome_of(&scratch, key, verdict);
    }
    if (record->n_directory > 0 || record->n_versions > 0 || record->request != NULL) {
        bool has_plans = record->n_versions > 0 && request->planned != NULL;
        TRY(add_record(building, &scratch, record,
                       has_plans ? request->planned(request->context) : NULL));
        request->written = true;
        request->position++;
    }
    return TAKE(verdict);
}

void batch_add(batch *building, journal_request *request) {
    request->position = building->next.contents.state.position;
    request->replayed = false;
    request->lacks_keys = false;
    request->written = false;
    status verdict = judge(building, request);
    request->result = verdict;
}

bool batch_is_empty(const batch *building) {
    return !building->rewrites && building->frame->n_records == 0;
}

bool batch_is_full(const batch *building) {
    return building->body.size >= BATCH_BYTES_TARGET;
}

void batch_seal(batch *building) {
    if (building->frame->n_records > 0) {
        root_add_frame(&building->next, building->frame, buffer_slice(&building->body),
                       &building->bytes);
    }
}
