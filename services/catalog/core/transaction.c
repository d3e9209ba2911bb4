/* Runs a transaction's steps into one record. step.h says why they run more than once. */
#include "lib/base/log.h"
#include "lib/base/parallel.h"
#include "services/catalog/core/authorization.h"
#include "services/catalog/core/dropped_steps.h"
#include "services/catalog/core/dropped_tables.h"
#include "services/catalog/core/purge.h"
#include "services/catalog/core/replay.h"
#include "services/catalog/core/step.h"

enum { CHANGES_MAX = 1000, CLEAN_UP_MS_MAX = 300000 };

static status (*const step_functions[])(const step_run *) = {
    [API_CHANGE__KIND_UPDATE_TABLE] = step_update_table,
    [API_CHANGE__KIND_CREATE_TABLE] = step_create_table,
    [API_CHANGE__KIND_REGISTER_TABLE] = step_register_table,
    [API_CHANGE__KIND_RENAME_TABLE] = step_rename_table,
    [API_CHANGE__KIND_DROP_TABLE] = step_drop_table,
    [API_CHANGE__KIND_UNDROP_TABLE] = step_undrop_table,
    [API_CHANGE__KIND_CREATE_NAMESPACE] = step_create_namespace,
    [API_CHANGE__KIND_UPDATE_NAMESPACE] = step_update_namespace,
    [API_CHANGE__KIND_RENAME_NAMESPACE] = step_rename_namespace,
    [API_CHANGE__KIND_DROP_NAMESPACE] = step_drop_namespace,
    [API_CHANGE__KIND_UPDATE_VIEW] = step_update_view,
    [API_CHANGE__KIND_CREATE_VIEW] = step_create_view,
    [API_CHANGE__KIND_REGISTER_VIEW] = step_register_view,
    [API_CHANGE__KIND_RENAME_VIEW] = step_rename_view,
    [API_CHANGE__KIND_DROP_VIEW] = step_drop_view,
    [API_CHANGE__KIND_CREATE_FILESET] = step_create_fileset,
    [API_CHANGE__KIND_UPDATE_FILESET] = step_update_fileset,
    [API_CHANGE__KIND_DROP_FILESET] = step_drop_fileset,
    [API_CHANGE__KIND_CREATE_MODEL] = step_create_model,
    [API_CHANGE__KIND_UPDATE_MODEL] = step_update_model,
    [API_CHANGE__KIND_DROP_MODEL] = step_drop_model,
    [API_CHANGE__KIND_CREATE_MODEL_VERSION] = step_create_model_version,
    [API_CHANGE__KIND_UPDATE_MODEL_VERSION] = step_update_model_version,
    [API_CHANGE__KIND_DROP_MODEL_VERSION] = step_drop_model_version,
};

typedef struct transaction {
    open_catalog catalog;
    commit_options options;
    request_key key;
    step *steps;
    size_t step_count;

    plan **plans; /* Every one that was made, current or not. */
    size_t plan_count;
    const relation **planned; /* Of the latest run: one for each version in its record. */
    bool found_tombstone;
    bool was_contended;
    relay_order route;
    commit_receipt receipt; /* Of the latest attempt here. */
    reason outcome;         /* Likewise. */

    /* Set by a rehearsal, and not touched by the real run that goes on alongside their writing. */
    store_access access;
    plan **beside;
    size_t beside_count;
} transaction;

status step_may_block(const step_run *run) {
    REQUIRE(run->is_rehearsal, CONTENDED, "other commits kept changing the same table; try again");
    return OK;
}

static void release_failure(void *made) {
    status_release(((plan *)made)->failure);
}

static status load_and_plan(const step_run *run, const StoredEntry *entry,
                            const relation_head *head, planner make, plan *out) {
    const relation *base = head == NULL ? NULL : head_loaded(head);
    if (head != NULL && base == NULL) {
        TRY(step_may_block(run));
        TRY(journal_load(run->catalog->log, run->catalog->request.call, head, &base));
    }
    return make(run, entry, base, out);
}

status step_plan(const step_run *run, const StoredEntry *entry, planner make) {
    const relation_head *head = entry == NULL ? NULL : state_head(run->current, entry->id);
    const char *base_file = head == NULL ? "" : head->metadata_location;
    const catalog_settings *settings = &run->current->settings;
    plan *current = run->step->plan;
    /* A record is replayed before it is written, which takes its table in memory. */
    bool was_let_go =
        current != NULL && !failed(current->failure) && head != NULL && head_loaded(head) == NULL;
    if (current == NULL || was_let_go || current->failure.reason == REASON_CONTENDED ||
        !text_equal(current->base_file, base_file) ||
        memcmp(&current->settings, settings, sizeof *settings) != 0) {
        arena *memory = step_lasting_memory(run);
        current = arena_defer(memory, release_failure, ARENA_NEW(memory, plan));
        current->base_file = arena_text(memory, base_file);
        current->settings = *settings;
        ARENA_PUSH(memory, run->transaction->plans, run->transaction->plan_count, current);
        run->step->plan = current;
        status made = load_and_plan(run, entry, head, make, current);
        current->failure = made;
    }
    return status_copy(current->failure);
}

static void append_record(arena *memory, StoredRecord *whole, const StoredRecord *part) {
    for (size_t i = 0; i < part->n_directory; i++) {
        PROTO_PUSH(memory, whole, directory, part->directory[i]);
    }
    for (size_t i = 0; i < part->n_versions; i++) {
        PROTO_PUSH(memory, whole, versions, part->versions[i]);
    }
}

/* Planning a delta has replayed it. That is not done again if its base is the very same table. */
static const relation *planned_version(const step_run *run, const StoredRelationVersion *version) {
    const plan *made = run->step->plan;
    const relation_head *head = state_head(run->current, version->entry_id);
    const relation *base = head == NULL ? NULL : head_loaded(head);
    if (made == NULL || made->version != version || base == NULL ||
        version->inline_metadata_case != STORED_RELATION_VERSION__INLINE_METADATA_DELTA ||
        base->metadata != made->delta_base) {
        return NULL;
    }
    return relation_make(run->memory, made->relation.metadata_location, made->relation.table,
                         version->files_deferred);
}

/* Notes those of the step's versions, which follow `count` others. Returns the step's own. */
static const relation *const *note_planned_versions(const step_run *run, size_t count) {
    transaction *self = run->transaction;
    for (size_t i = 0; i < run->record->n_versions; i++) {
        ARENA_PUSH(run->memory, self->planned, count,
                   planned_version(run, run->record->versions[i]));
    }
    return run->record->n_versions == 0 ? NULL : self->planned + count - run->record->n_versions;
}

static uint64_t request_mark(const transaction *self, size_t step_index) {
    return self->key.present ? (format_checksum(SLICE_OF(self->key.hash)) + 2 * step_index) | 1 : 0;
}

static status run_steps(transaction *self, bool is_rehearsal, const state *start, arena *memory,
                        StoredRecord *record) {
    self->found_tombstone = state_catalog(start) == NULL;
    REQUIRE(!self->found_tombstone, CONTENDED, "the catalog was dropped");
    /* Plans borrow from the catalog's properties. */
    arena_hold(self->catalog.request.memory, shared_retain(state_catalog(start)));
    SCOPED(state_release) state current = state_copy(start);
    step_run run = {.catalog = &self->catalog,
                    .needs = self->options.needs,
                    .is_rehearsal = is_rehearsal,
                    .was_contended = self->was_contended,
                    .current = &current,
                    .access = catalog_file_access(&self->catalog, start, memory),
                    .memory = memory,
                    .transaction = self};
    for (size_t i = 0; i < self->step_count; i++) {
        run.step = &self->steps[i];
        run.request_mark = request_mark(self, i);
        *run.step = (step){.change = run.step->change, .plan = run.step->plan};
        run.record = PROTO_NEW(memory, StoredRecord);
        TRY(authorize_change(&run));
        TRY(step_functions[run.step->change->kind_case](&run));
        record_displaced_tables(&run);
        const relation *const *planned = note_planned_versions(&run, record->n_versions);
        append_record(memory, record, run.record);
        if (i + 1 < self->step_count) {
            TRY(status_as(REASON_INTERNAL, state_apply(&current, run.record, DECODE_NOW, planned)));
        }
    }
    return OK;
}

static status run_for_real(void *context, const state *current, arena *memory,
                           StoredRecord *record) {
    transaction *self = context;
    TRY(relay_check_place(&self->route));
    return run_steps(self, false, current, memory, record);
}

static const relation *const *planned_for_real(void *context) {
    return ((const transaction *)context)->planned;
}

/* Its verdict counts for nothing, as its state may be stale. Returns whether it would commit. */
static bool rehearse(transaction *self, const root *seen) {
    arena *memory = self->catalog.request.memory;
    self->beside_count = 0;
    self->access = catalog_file_access(&self->catalog, &seen->contents.state, memory);
    if (self->key.present && ledger_recall(&seen->contents.ledger, self->key.hash,
                                           &(remembered_request){0}) == RECALL_FOUND) {
        return false;
    }
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(status_release)
    status verdict =
        run_steps(self, true, &seen->contents.state, &scratch, PROTO_NEW(&scratch, StoredRecord));
    for (size_t i = 0; !failed(verdict) && i < self->step_count; i++) {
        plan *planned = self->steps[i].plan;
        if (planned != NULL && planned->writes_file_beside && !planned->file_exists) {
            ARENA_PUSH(memory, self->beside, self->beside_count, planned);
        }
    }
    return !failed(verdict);
}

static status write_one_beside(void *context, size_t index) {
    const transaction *self = context;
    plan *planned = self->beside[index];
    SCOPED(arena_release) arena scratch = {0};
    TRY(store_ensure_file(&self->access, planned->relation.metadata_location,
                          table_json(self->catalog.request, &scratch, planned->relation.table)));
    planned->file_exists = true;
    return OK;
}

static void write_beside(void *context) {
    log_failure("a metadata.json is left for the next load to write",
                parallel_for(((transaction *)context)->beside_count, write_one_beside, context));
}

/* Commits that write files take turns at a table, or all but one would write theirs in vain. */
static status take_turn(const transaction *self, const state *seen, arena *turn) {
    const ApiChange *first = self->steps[0].change;
    if (first->kind_case != API_CHANGE__KIND_UPDATE_TABLE || first->update_table->table == NULL ||
        (seen->settings.inline_metadata && !self->options.needs.files && !self->was_contended)) {
        return OK;
    }
    const char *name = arena_printf(turn, "%s/%s", self->catalog.uuid_text,
                                    display_relation(turn, first->update_table->table));
    return turns_take(&self->catalog.request.core->committers, self->catalog.request.call,
                      slice_of_text(name), turn);
}

static void finish_files(const transaction *self, const step *done) {
    const plan *landed = done->plan;
    if (!landed->file_exists && !landed->writes_files_after) {
        return;
    }
    SCOPED(arena_release) arena scratch = {0};
    derived_files *known = self->catalog.request.core->derived;
    derived_source source = {&self->access, done->entry_id,
                             relation_make(&scratch, landed->relation.metadata_location,
                                           landed->relation.table, landed->writes_files_after)};
    if (landed->file_exists) {
        derived_note(known, source);
    } else {
        log_failure("a table's files are left for the next load to write",
                    derived_ensure(known, source));
    }
}

static status attempt(transaction *self, commit_receipt *receipt) {
    core_request request = self->catalog.request;
    if (self->found_tombstone) {
        TRY(catalog_reopen(&self->catalog));
        self->route.log = self->catalog.log;
        for (size_t i = 0; i < self->step_count; i++) {
            self->steps[i].plan = NULL;
        }
    }
    if (journal_peek(self->catalog.log, request.memory) == NULL) {
        TRY(journal_read(self->catalog.log, request.call, 0, request.memory,
                         &(const state *){NULL}));
    }
    SCOPED(arena_release) arena turn = {0};
    /* Or a stranger's refusal would be stored with its key, and so cost a write. */
    SCOPED(status_release)
    status seen =
        see_catalog(&self->catalog, &journal_peek(self->catalog.log, &turn)->contents.state);
    TRY(failed(seen) ? catalog_read(&self->catalog, READ_CURRENT, &(const state *){NULL}) : OK);
    TRY(take_turn(self, &journal_peek(self->catalog.log, &turn)->contents.state, &turn));
    TRY(relay_check_place(&self->route));
    if (!rehearse(self, journal_peek(self->catalog.log, request.memory))) {
        arena_release(&turn);
    }
    commit_order order = {run_for_real, self, self->key,
                          self->beside_count > 0 ? write_beside : NULL,
                          .planned = planned_for_real};
    TRY(commit_here(request, self->catalog.log, order, request.memory, receipt));
    /* Before the turn passes, so that the next commit finds its predecessor's file. */
    for (size_t i = 0; !receipt->replayed && i < self->step_count; i++) {
        const step *done = &self->steps[i];
        if (done->drops_table) {
            derived_forget(request.core->derived, &self->access, done->entry_id);
        } else if (done->plan != NULL) {
            finish_files(self, done);
        }
    }
    return OK;
}

static status attempt_here(void *context, commit_receipt *out) {
    transaction *self = context;
    status result = attempt(self, out);
    self->receipt = *out;
    self->outcome = result.reason;
    self->was_contended = result.reason == REASON_CONTENDED;
    return result;
}

/* A file is deleted only once its record provably cannot land. A step's earlier plans were replaced
 * only after that was shown; its latest has `may_have_committed`. */
static void delete_unused_files(transaction *self, const store_access *access,
                                bool may_have_committed) {
    for (size_t i = 0; may_have_committed && i < self->step_count; i++) {
        if (self->steps[i].plan != NULL) {
            self->steps[i].plan->own_files.count = 0;
        }
    }
    for (size_t i = 0; i < self->plan_count; i++) {
        text_list files = self->plans[i]->own_files;
        for (size_t j = 0; j < files.count; j++) {
            log_failure("deleting the file of a commit that did not land",
                        store_delete(access, files.items[j]));
        }
    }
}

static void delete_outlived_files(const transaction *self, const store_access *access,
                                  const state *after) {
    for (size_t i = 0; i < self->step_count; i++) {
        const step *done = &self->steps[i];
        file_owner owner = {self->catalog.request.core, access, after, .entry_id = done->entry_id};
        if (done->dropped_folders.count > 0) {
            owner.locations = done->dropped_folders;
            log_failure("emptying a dropped fileset", purge_folders(&owner));
        } else if (done->purge_id != 0) {
            open_catalog lasting = self->catalog;
            lasting.request.call = access->call;
            log_failure("a purge is left for the compactor",
                        retire_if_due(&lasting, done->purge_id, &(dropped_duty){0}));
        } else if (done->plan != NULL) {
            owner.locations = done->plan->locations;
            log_failure("deleting old metadata files",
                        purge_files(&owner, done->plan->expired_files));
        }
    }
}

static status begin(core_request request, const char *catalog, ApiChange *const *changes,
                    size_t count, transaction *self) {
    request.who->tries_change = true;
    REQUIRE(count > 0, INVALID_ARGUMENT, "a transaction needs at least one change");
    REQUIRE(count <= CHANGES_MAX, LIMIT_EXCEEDED,
            "a transaction has more than the limit of %d changes", CHANGES_MAX);
    self->steps = ARENA_ARRAY(request.memory, step, count);
    self->step_count = count;
    for (size_t i = 0; i < count; i++) {
        REQUIRE(changes[i]->kind_case != API_CHANGE__KIND__NOT_SET, INVALID_ARGUMENT,
                "change %zu is empty, or of a kind that this release does not know", i);
        self->steps[i].change = changes[i];
        audit_commit(request, catalog, changes[i], self->options.request_id);
    }
    TRY(request_key_of(request, self->options.request_id, (const ProtobufCMessage *const *)changes,
                       count, &self->key));
    return catalog_open(request, catalog, &self->catalog);
}

status catalog_commit(core_request request, const char *catalog, ApiChange *const *changes,
                      size_t count, commit_options options, commit_result *out) {
    transaction self = {.options = options};
    TRY(begin(request, catalog, changes, count, &self));
    self.route = (relay_order){self.catalog.log, &self.key, &self, .write_here = attempt_here};
    status result = commit_anywhere(request, &self.route);
    commit_receipt receipt = self.receipt;

    /* Cleaning up goes on although the caller has gone. */
    store_access access = self.access;
    access.call = &CALL_WITHIN_MS(CLEAN_UP_MS_MAX);
    bool committed = !failed(result) && !receipt.replayed;
    /* A peer makes plans and files of its own, so its doubt is none of theirs. */
    delete_unused_files(&self, &access, committed || self.outcome == REASON_COMMIT_STATE_UNKNOWN);
    TRY(result);
    if (committed) {
        delete_outlived_files(&self, &access, receipt.state);
    }
    *out = (commit_result){receipt.position, receipt.replayed,
                           ARENA_ARRAY(request.memory, change_result, count)};
    for (size_t i = 0; i < count; i++) {
        out->results[i] = committed ? self.steps[i].result
                                    : replayed_result(&self.catalog, receipt.state, changes[i],
                                                      request_mark(&self, i), options.needs);
        const storage_access *given = &out->results[i].relation.access;
        audit_credential(request, &given->scope, &given->credential);
    }
    return OK;
}

status catalog_commit_one(core_request request, const char *catalog, ApiChange *change,
                          commit_options options, change_result *out) {
    commit_result result;
    TRY(catalog_commit(request, catalog, &change, 1, options, &result));
    *out = result.results[0];
    REQUIRE(!options.needs.metadata || out->relation.name != NULL || out->namespace != NULL ||
                out->fileset != NULL || out->model != NULL || out->model_version != NULL,
            COMMIT_STATE_UNKNOWN,
            "an earlier request with this idempotency key was applied, but its result can no "
            "longer be shown");
    return OK;
}
