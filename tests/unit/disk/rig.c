#include "tests/unit/disk/rig.h"

#include <stdlib.h>

#include "lib/proto/proto.h"

#define ROOT_PATH "%s/catalogs/one/root"
/* Only so that a hang ends. */
#define PATIENTLY (&CALL_WITHIN_MS(60000))

enum { CREATE_TRIES_MAX = 20 };

static const uuid OWNER = {{1}};

static journal *open_journal(const char *folder) {
    SCOPED(arena_release) arena scratch = {0};
    const char *path = arena_printf(&scratch, ROOT_PATH, folder);
    store_traits traits;
    CHECK_OK(store_traits_of(path, &traits));
    return journal_new(NULL, path, traits, OBJECT_ROOT, OWNER, (journal_options){0});
}

static void check_names_the_fault(status result) {
    if (strstr(result.message, "No space left on device") == NULL) {
        CHECK_FAILS(status_as(REASON_INTERNAL, status_copy(result)), INTERNAL,
                    "Input/output error");
    }
    CHECK(result.reason == REASON_STORAGE_UNAVAILABLE ||
          result.reason == REASON_COMMIT_STATE_UNKNOWN);
}

rig rig_new(write_mode mode, disk_faults faults) {
    rig self = {.mode = mode, .folder = disk_reset()};
    arena *memory = &self.memory;
    self.root_path = arena_printf(memory, ROOT_PATH, self.folder);
    StoredEntry *own = PROTO_NEW(memory, StoredEntry);
    own->id = CATALOG_ENTRY_ID;
    own->kind_case = STORED_ENTRY__KIND_CATALOG;
    own->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    PROTO_SET_MAP(
        memory, own, properties,
        PROPERTIES(memory, {"fileio.catalog.max.append.count", mode == BY_SWAPS ? "0" : "100"}));
    write_request first = {WRITE_CREATE,
                           .bytes = root_create(memory, OBJECT_ROOT, OWNER, (uuid){{2}}, own)};
    disk_set_faults(faults);
    for (int tries = 0;; tries++) {
        CHECK(tries < CREATE_TRIES_MAX);
        write_result result =
            store_write(&(store_access){.call = PATIENTLY}, self.root_path, first);
        SCOPED(status_release) status cause = result.cause;
        if (!failed(cause)) {
            break;
        }
        check_names_the_fault(cause);
    }
    self.log = open_journal(self.folder);
    return self;
}

void rig_release(rig *self) {
    shared_release(self->log);
    arena_release(&self->memory);
}

void rig_restart(rig *self) {
    SHARED_REPLACE(self->log, open_journal(self->folder));
}

static status build_namespace(void *number, const state *current, arena *memory,
                              StoredRecord *record) {
    StoredDirectoryChange *change = PROTO_NEW(memory, StoredDirectoryChange);
    change->kind_case = STORED_DIRECTORY_CHANGE__KIND_PUT;
    change->put = PROTO_NEW(memory, StoredEntry);
    change->put->id = current->entries.next_id;
    change->put->parent_id = CATALOG_ENTRY_ID;
    change->put->name = arena_printf(memory, "%d", *(const int *)number);
    change->put->kind_case = STORED_ENTRY__KIND_NAMESPACE;
    change->put->namespace_ = PROTO_NEW(memory, StoredNamespaceEntry);
    PROTO_PUSH(memory, record, directory, change);
    return OK;
}

bool rig_commit(rig *self) {
    int number = self->count++;
    SCOPED(status_release)
    status result = journal_commit(self->log, PATIENTLY,
                                   (commit_order){.build = build_namespace, .context = &number},
                                   &self->memory, &(commit_receipt){0});
    if (!failed(result)) {
        self->acknowledged |= UINT64_C(1) << number;
        return true;
    }
    self->found_damage = result.reason == REASON_COMMIT_STATE_UNKNOWN &&
                         strstr(result.message, "is damaged: frame at offset") != NULL;
    if (!self->found_damage) {
        check_names_the_fault(result);
    }
    if (result.reason == REASON_COMMIT_STATE_UNKNOWN) {
        self->in_doubt |= UINT64_C(1) << number;
    }
    return false;
}

static status compact(rig *self) {
    TRY(rig_read(self, &(uint64_t){0}));
    journal_snapshot seen = journal_take_snapshot(self->log, &self->memory);
    /* As if under a limit that nothing fits. With a real one, the journal would race this. */
    root cramped = *seen.version;
    cramped.contents.state.settings.root_bytes_max = 1;
    slice folded;
    TRY(journal_prepare(self->log, PATIENTLY, (journal_snapshot){&cramped, seen.bytes},
                        COMPACT_BY_FOLD, &self->memory, &folded));
    return journal_offer(self->log, PATIENTLY, seen.version->checksum, folded);
}

bool rig_compact(rig *self) {
    SCOPED(status_release) status result = compact(self);
    /* An offer whose write was in doubt is judged again, and finds itself installed. */
    if (failed(result) && result.reason != REASON_STALE_CHECKPOINT) {
        check_names_the_fault(result);
    }
    return !failed(result);
}

static status read_commits(journal *log, uint64_t *out) {
    SCOPED(arena_release) arena scratch = {0};
    const state *current = NULL;
    TRY(journal_read(log, PATIENTLY, 0, &scratch, &current));
    *out = 0;
    directory_walk walk =
        directory_children(&current->entries, CATALOG_ENTRY_ID, STORED_ENTRY__KIND_NAMESPACE, "");
    for (const StoredEntry *entry; (entry = directory_next(&walk)) != NULL;) {
        *out |= UINT64_C(1) << strtol(entry->name, NULL, 10);
    }
    CHECK_INT(current->position, __builtin_popcountll(*out));
    return OK;
}

static void check_is_right(const rig *self, uint64_t found) {
    CHECK_INT(found & ~(self->in_doubt & ~self->acknowledged), self->acknowledged);
}

status rig_read(rig *self, uint64_t *out) {
    TRY(read_commits(self->log, out));
    check_is_right(self, *out);
    self->acknowledged = *out;
    return OK;
}

status read_folder(const char *folder, uint64_t *out) {
    SCOPED(shared_release) journal *log = open_journal(folder);
    return read_commits(log, out);
}

void rig_check_durable(const rig *self) {
    uint64_t found = 0;
    CHECK_OK(read_folder(disk_after_power_loss(), &found));
    check_is_right(self, found);
}

void rig_check_recovery(rig *self) {
    disk_set_faults((disk_faults){0});
    CHECK_OK(rig_read(self, &(uint64_t){0}));
    rig_check_durable(self);
    CHECK(rig_commit(self));
    rig_check_durable(self);
    rig_restart(self);
    CHECK_OK(rig_read(self, &(uint64_t){0}));
}
