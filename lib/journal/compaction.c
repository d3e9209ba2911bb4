#include "lib/journal/compaction.h"

#include "lib/proto/proto.h"

/* A table segment is what a first load fetches, so it is small. */
#define TABLE_SEGMENT_BYTES_MAX MIB
/* Every replica reads the directory after a fold, so even a small state waits for some log. */
#define FOLDED_LOG_BYTES_MIN (4 * MIB)
#define QUICK_LOG_BYTES_MAX (16 * MIB)
/* A roll waits for its merge, and the root grows meanwhile. */
#define MERGED_LOG_BYTES_MAX (4 * MIB)
#define MERGED_KEY_BYTES_MAX (16 * MIB)
enum { FOLDED_ROOTS_MIN = 8, MERGED_COUNT_MIN = 3, OVERDUE_MS_MIN = 60000, READ_AT_ONCE = 16 };

typedef struct {
    const root *seen;
    compaction_order order;
    size_t root_max;
    arena *memory;
    segment_writer *writer;
    StoredCheckpoint *checkpoint;
} job;

/* Later than they may be forgotten, so that each compaction forgets a good share of them. */
static int64_t overdue_before_ms(const contents *current, int64_t now_ms) {
    return contents_requests_kept_since(current, now_ms) -
           MAX(current->state.settings.request_retention_ms / 4, OVERDUE_MS_MIN);
}

static bool has_overdue_requests(const contents *current, int64_t now_ms) {
    return current->ledger.requests.count > 0 &&
           current->ledger.oldest_request_ms < overdue_before_ms(current, now_ms);
}

bool compaction_is_due(const root *seen, bool store_appends, double fullness, int64_t now_ms) {
    const contents *current = &seen->contents;
    bool due = root_log_fullness(seen, store_appends) >= fullness ||
               (current->base == NULL && has_overdue_requests(current, now_ms));
    for (tree_cursor at = tree_start(current->ledger.key_segments); !due && tree_next(&at);) {
        due = (int64_t)((const segment *)at.value)->reference->keys->last <
              overdue_before_ms(current, now_ms);
    }
    return due;
}

static segment_list present(const job *self, segment_kind kind) {
    return segments_of_kind(self->memory, self->seen->contents.segments, kind);
}

static void name_all(arena *memory, StoredCheckpoint *into, segment_list kept) {
    for (size_t i = 0; i < kept.count; i++) {
        PROTO_PUSH(memory, into, segments, (StoredSegmentReference *)kept.items[i]->reference);
    }
}

static StoredSpan *span(arena *memory, uint64_t first, uint64_t last) {
    StoredSpan *made = PROTO_NEW(memory, StoredSpan);
    made->first = first;
    made->last = last;
    return made;
}

/* Takes the newest segments that are to be merged with `size` new bytes off the list. Each is at
 * most about as large as all that follow it, so their number grows with the logarithm of the size,
 * and so does how often a byte is rewritten. */
static segment_list split_for_merge(segment_list *all, uint64_t size, uint64_t size_max) {
    size_t kept = all->count;
    for (; kept > 0; kept--) {
        uint64_t older = all->items[kept - 1]->reference->size;
        if (older > size + size / 2 || older + size > size_max) {
            break;
        }
        size += older;
    }
    segment_list merged = {0};
    if (all->count - kept >= MERGED_COUNT_MIN) {
        merged = (segment_list){all->items + kept, all->count - kept};
        all->count = kept;
    }
    return merged;
}

static status roll(const job *self, slice bytes) {
    const root *seen = self->seen;
    arena *memory = self->memory;
    segment_list bases = present(self, SEGMENT_OF(DIRECTORY));
    segment_list logs = present(self, SEGMENT_OF(LOG));
    /* One that begins before the directory's position is partly folded, and not worth copying. */
    segment_list whole = logs;
    if (logs.count > 0 &&
        logs.items[0]->reference->log->first <= bases.items[0]->reference->directory) {
        whole = (segment_list){logs.items + 1, logs.count - 1};
    }
    segment_list merged =
        split_for_merge(&whole, seen->size - seen->checkpoint_end, MERGED_LOG_BYTES_MAX);
    logs.count -= merged.count;
    name_all(memory, self->checkpoint, bases);
    name_all(memory, self->checkpoint, logs);
    const StoredSegment **older = NULL;
    TRY(segments_read(merged, self->order.store, memory, &older));
    StoredSegment *body = PROTO_NEW(memory, StoredSegment);
    for (size_t i = 0; i < merged.count; i++) {
        for (size_t j = 0; j < older[i]->n_log; j++) {
            PROTO_PUSH(memory, body, log, older[i]->log[j]);
        }
    }
    for (size_t offset = seen->checkpoint_end; offset < seen->size;) {
        framed frame = frame_reread(slice_from(bytes, offset));
        PROTO_PUSH(memory, body, log, proto_bytes(frame.body));
        offset += frame.size;
    }
    if (body->n_log > 0) {
        uint64_t before = logs.count > 0 ? logs.items[logs.count - 1]->reference->log->last
                                         : bases.items[0]->reference->directory;
        StoredSegmentReference *reference = PROTO_NEW(memory, StoredSegmentReference);
        reference->content_case = SEGMENT_OF(LOG);
        reference->log = span(memory, before + 1, seen->contents.state.position);
        PROTO_PUSH(memory, self->checkpoint, segments, reference);
        TRY(segment_write(self->writer, body, reference));
    }
    name_all(memory, self->checkpoint,
             contents_live_keys(memory, &seen->contents, self->order.now_ms, self->checkpoint));
    return OK;
}

/* Folding tables. */

typedef struct {
    arena memory;
    StoredSegment body;
    size_t size;
} table_run;

static void table_run_release(table_run *run) {
    arena_release(&run->memory);
    *run = (table_run){.body = STORED_SEGMENT__INIT};
}
#define table_run_release_at table_run_release

static size_t table_segment_bytes(const job *self) {
    return MIN(TABLE_SEGMENT_BYTES_MAX, self->root_max);
}

static status end_run(const job *self, table_run *run, StoredCheckpoint *directory_out) {
    size_t count = run->body.n_tables;
    if (count == 0) {
        return OK;
    }
    StoredSegmentReference *reference = PROTO_NEW(self->memory, StoredSegmentReference);
    reference->content_case = SEGMENT_OF(TABLES);
    reference->tables =
        span(self->memory, run->body.tables[0]->entry_id, run->body.tables[count - 1]->entry_id);
    reference->table_count = count;
    PROTO_PUSH(self->memory, directory_out, segments, reference);
    TRY(segment_write(self->writer, &run->body, reference));
    table_run_release(run);
    return OK;
}

/* Old table segments, read a few at a time into twins, so that a fold never holds them all. */
typedef struct {
    segment_list unread; /* In id order. */
    tree twins;          /* By name. */
} table_reader;

static void table_reader_release_at(table_reader *reader) {
    tree_release(&reader->twins);
}

/* Heads must come in id order. */
static status home_for(const job *self, table_reader *reader, const relation_head *head,
                       const segment **out) {
    while (reader->unread.count > 0 &&
           reader->unread.items[0]->reference->tables->first <= head->entry_id) {
        SCOPED(arena_release) arena scratch = {0};
        segment_list twins = {0};
        tree_release(&reader->twins);
        for (; reader->unread.count > 0 && twins.count < READ_AT_ONCE; reader->unread.count--) {
            const segment *twin = NULL;
            TRY(segment_new((*reader->unread.items++)->reference, &twin));
            tree_put(&reader->twins, slice_of_text(twin->reference->name), twin);
            ARENA_PUSH(&scratch, twins.items, twins.count, arena_hold(&scratch, twin));
        }
        TRY(segments_keep(twins, self->order.store));
    }
    const segment *twin = head->home == NULL
                              ? NULL
                              : tree_get(reader->twins, slice_of_text(head->home->reference->name));
    *out = twin != NULL ? twin : head->home;
    return OK;
}

static status add_to_run(const job *self, const relation_head *head, table_reader *reader,
                         table_run *run, StoredCheckpoint *directory_out) {
    SCOPED(arena_release) arena scratch = {0};
    slice packed;
    const segment *home = NULL;
    TRY(home_for(self, reader, head, &home));
    TRY(head_pack(&scratch, head, home, self->order.store,
                  (metadata_codec)self->seen->contents.state.settings.inline_codec, &packed));
    if (run->size + packed.size > table_segment_bytes(self)) {
        TRY(end_run(self, run, directory_out));
    }
    StoredPackedTable *table = PROTO_NEW(&run->memory, StoredPackedTable);
    table->entry_id = head->entry_id;
    table->version = proto_bytes(arena_copy(&run->memory, packed));
    PROTO_PUSH(&run->memory, &run->body, tables, table);
    run->size += packed.size;
    return OK;
}

typedef enum { TABLES_UNUSED, TABLES_TO_REWRITE, TABLES_REUSABLE } tables_fate;

/* It is reusable if it holds just the tables that it would if written now. A small one is written
 * anyway, so that it joins its neighbours. */
static tables_fate fate_of(const job *self, const segment *tables) {
    const StoredSegmentReference *reference = tables->reference;
    uint64_t inline_count = 0;
    uint64_t resting_count = 0;
    bool is_needed = false;
    for (tree_cursor at =
             tree_seek(self->seen->contents.state.heads, TREE_KEY(reference->tables->first));
         tree_next(&at) &&
         ((const relation_head *)at.value)->entry_id <= reference->tables->last;) {
        const relation_head *head = at.value;
        inline_count += head->is_inline;
        resting_count += head_is_at_rest(head);
        is_needed = is_needed || head_is_at_rest(head) || atomic_load(&head->loaded) == NULL;
    }
    bool is_unchanged = inline_count == resting_count && resting_count == reference->table_count;
    if (is_unchanged && self->order.depth != COMPACT_AS_COPY &&
        reference->size >= table_segment_bytes(self) / 4) {
        return TABLES_REUSABLE;
    }
    return is_needed ? TABLES_TO_REWRITE : TABLES_UNUSED;
}

static status fold_tables(const job *self, StoredCheckpoint *directory_out) {
    segment_list old = present(self, SEGMENT_OF(TABLES));
    SCOPED(table_reader_release) table_reader reader = {0};
    SCOPED(tree_release) tree reused = {0};
    for (size_t i = 0; i < old.count; i++) {
        tables_fate fate = fate_of(self, old.items[i]);
        if (fate == TABLES_REUSABLE) {
            tree_put(&reused, slice_of_text(old.items[i]->reference->name), old.items[i]);
        } else if (fate == TABLES_TO_REWRITE && segment_kept(old.items[i]) == NULL) {
            ARENA_PUSH(self->memory, reader.unread.items, reader.unread.count, old.items[i]);
        }
    }
    SCOPED(table_run_release) table_run run = {.body = STORED_SEGMENT__INIT};
    const segment *last_reused = NULL;
    for (tree_cursor at = tree_start(self->seen->contents.state.heads); tree_next(&at);) {
        const relation_head *head = at.value;
        const segment *home = head->home == NULL
                                  ? NULL
                                  : tree_get(reused, slice_of_text(head->home->reference->name));
        if (home == NULL && head->is_inline) {
            TRY(add_to_run(self, head, &reader, &run, directory_out));
        } else if (home != NULL && home != last_reused) {
            TRY(end_run(self, &run, directory_out));
            name_all(self->memory, directory_out, (segment_list){&home, 1});
            last_reused = home;
        }
    }
    return end_run(self, &run, directory_out);
}

/* Folding keys. */

static status fold_keys(const job *self) {
    enum { ROW_BYTES = 28 };
    const contents *current = &self->seen->contents;
    arena *memory = self->memory;
    int64_t since_ms = contents_requests_kept_since(current, self->order.now_ms);
    remembered_list requests =
        ledger_requests_since(memory, &current->ledger, since_ms, self->checkpoint);
    segment_list kept = contents_live_keys(memory, current, self->order.now_ms, self->checkpoint);
    segment_list merged = {0};
    if (self->order.depth == COMPACT_AS_COPY) {
        merged = TAKE(kept);
    } else if (requests.count > 0) {
        /* One whose keys have begun to expire is left to expire whole. */
        segment_list young = kept;
        while (young.count > 0 && (int64_t)young.items[0]->reference->keys->first < since_ms) {
            young = (segment_list){young.items + 1, young.count - 1};
        }
        merged = split_for_merge(&young, OBJECT_HEADER_BYTES + requests.count * ROW_BYTES,
                                 MERGED_KEY_BYTES_MAX);
        kept.count -= merged.count;
    }
    name_all(memory, self->checkpoint, kept);
    TRY(segments_keep(merged, self->order.store));
    for (size_t i = 0; i < merged.count; i++) {
        key_segment_append_to(memory, merged.items[i], &requests);
    }
    if (requests.count == 0) {
        return OK;
    }
    StoredSegmentReference *reference = PROTO_NEW(memory, StoredSegmentReference);
    PROTO_PUSH(memory, self->checkpoint, segments, reference);
    return segment_write(self->writer, key_segment_build(memory, requests, reference), reference);
}

static status fold(const job *self) {
    const contents *current = &self->seen->contents;
    StoredSegment *body = PROTO_NEW(self->memory, StoredSegment);
    body->directory = state_store_directory(self->memory, &current->state);
    body->directory->history = current->ledger.history;
    TRY(fold_tables(self, body->directory));
    StoredSegmentReference *reference = PROTO_NEW(self->memory, StoredSegmentReference);
    reference->content_case = SEGMENT_OF(DIRECTORY);
    reference->directory = current->state.position;
    PROTO_PUSH(self->memory, self->checkpoint, segments, reference);
    TRY(segment_write(self->writer, body, reference));
    return fold_keys(self);
}

/* When to fold. */

static uint64_t unfolded_bytes(const job *self) {
    const root *seen = self->seen;
    segment_list logs = present(self, SEGMENT_OF(LOG));
    uint64_t bytes = segments_size(logs);
    if (logs.count > 0) {
        const StoredSegmentReference *first = logs.items[0]->reference;
        uint64_t folded_count = seen->contents.base->reference->directory + 1 - first->log->first;
        bytes -= first->size / (first->log->last + 1 - first->log->first) * folded_count;
    }
    /* The root's own frames count once they are about to be rolled. */
    return root_log_fullness(seen, self->order.store_appends) >= FULLNESS_TO_COMPACT
               ? bytes + seen->size - seen->checkpoint_end
               : bytes;
}

/* A longer log makes folds cheaper for each commit, and a start slower. So a fold writes half as
 * much as the log while that is quick to read, and never more than four times as much. */
uint64_t compaction_fold_threshold(uint64_t written_bytes, size_t root_max, fold_timing when) {
    uint64_t least = MIN(FOLDED_LOG_BYTES_MIN / FOLDED_ROOTS_MIN, root_max) * FOLDED_ROOTS_MIN;
    uint64_t quick_to_read = MIN(8 * least, QUICK_LOG_BYTES_MAX);
    uint64_t on_time = MAX(MAX(least, written_bytes / 4), MIN(2 * written_bytes, quick_to_read));
    return when == FOLD_ON_TIME ? on_time : MAX(4 * least, 2 * on_time);
}

bool compaction_needs_fold(const root *seen, bool store_appends, fold_timing when, int64_t now_ms) {
    const contents *current = &seen->contents;
    if (current->base == NULL || has_overdue_requests(current, now_ms)) {
        return current->base != NULL;
    }
    SCOPED(arena_release) arena scratch = {0};
    job self = {seen,
                {.store_appends = store_appends},
                root_bytes_max(seen, store_appends),
                .memory = &scratch};
    uint64_t log_bytes = unfolded_bytes(&self);
    uint64_t written_bytes = current->base->reference->size;
    segment_list tables = present(&self, SEGMENT_OF(TABLES));
    for (size_t i = 0; log_bytes >= compaction_fold_threshold(written_bytes, self.root_max, when);
         i++) {
        if (i == tables.count) {
            return true;
        }
        if (fate_of(&self, tables.items[i]) != TABLES_REUSABLE) {
            written_bytes += tables.items[i]->reference->size;
        }
    }
    return false;
}

status compaction_prepare(const root *seen, slice bytes, compaction_order order, arena *memory,
                          slice *out) {
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(segment_writer_release)
    segment_writer writer = {order.store, seen->header, order.seed, .memory = &scratch};
    const contents *current = &seen->contents;
    job self = {seen,     order,   root_bytes_max(seen, order.store_appends),
                &scratch, &writer, PROTO_NEW(&scratch, StoredCheckpoint)};
    ledger_store_writers(&scratch, &current->ledger, order.now_ms, self.checkpoint);
    uint64_t state_bytes = segments_size(present(&self, SEGMENT_OF(DIRECTORY))) +
                           segments_size(present(&self, SEGMENT_OF(TABLES)));
    uint64_t key_bytes =
        segments_size(contents_live_keys(&scratch, current, order.now_ms, self.checkpoint));
    uint64_t log_bytes =
        segments_size(present(&self, SEGMENT_OF(LOG))) + seen->size - seen->checkpoint_end;
    bool may_fit = state_bytes + key_bytes + log_bytes <= self.root_max / 2;
    bool folds = current->base == NULL ||
                 (order.depth == COMPACT_AS_DUE ? may_fit : order.depth != COMPACT_BY_ROLL);
    if (folds && state_bytes + key_bytes <= self.root_max / 2) {
        TRY(contents_fold(memory, current, order.store, order.now_ms, out));
        if (OBJECT_HEADER_BYTES + out->size <= self.root_max / 2) {
            return OK;
        }
    }
    TRY(folds ? fold(&self) : roll(&self, bytes));
    TRY(segment_writer_flush(&writer));
    *out = proto_pack(memory, &self.checkpoint->base);
    return OK;
}
