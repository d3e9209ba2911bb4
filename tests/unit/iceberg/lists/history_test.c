/* Seeded random histories, beside a model that keeps each snapshot's manifests as a set of bits. */
#include "tests/unit/iceberg/lists/fixture.h"

enum { SEEDS = 6, STEPS = 60 };

typedef struct {
    int64_t id;
    uint64_t manifests; /* The manifest that step N added has N + 1 rows. */
    slice file;
} modelled;

typedef struct {
    fixture *on;
    uint64_t random;
    const char *paths[STEPS];
    modelled snapshots[STEPS];
    size_t count;
} model;

static size_t pick(model *self, size_t choices) {
    self->random = (self->random * 6364136223846793005U) + 1442695040888963407U;
    return (size_t)(self->random >> 33) % choices;
}

static const modelled *find(const model *self, int64_t id) {
    size_t i = 0;
    while (i < self->count && self->snapshots[i].id != id) {
        i++;
    }
    CHECK(i < self->count);
    return &self->snapshots[i];
}

static const modelled *head_of(const model *self, const char *branch) {
    const ApiTableMetadata *table = described(self->on);
    for (size_t i = 0; i < table->n_refs; i++) {
        if (text_equal(table->refs[i]->name, branch)) {
            return find(self, table->refs[i]->snapshot_id);
        }
    }
    return NULL;
}

static const char *pick_branch(model *self) {
    return pick(self, 3) == 0 ? "audit" : "main";
}

static void commit_manifests(model *self, size_t step, bool removes) {
    fixture *on = self->on;
    ApiCommitManifests *change = adding(on, new_entry(on, (int64_t)step + 1));
    self->paths[step] = change->added[0]->manifest_path;
    change->branch = pick_branch(self);
    const modelled *parent = head_of(self, change->branch);
    parent = parent != NULL ? parent : head_of(self, "main");
    uint64_t manifests = parent == NULL ? 0 : parent->manifests;
    for (size_t old = 0; removes && parent != NULL && old < step; old++) {
        if ((manifests >> old & 1) != 0 && pick(self, 2) == 0) {
            manifests ^= UINT64_C(1) << old;
            PROTO_PUSH(on->memory, change, removed_paths, self->paths[old]);
            change->parent_case = API_COMMIT_MANIFESTS__PARENT_PARENT_SNAPSHOT_ID;
            change->parent_snapshot_id = parent->id;
        }
    }
    on->context.inline_lists = pick(self, 5) != 0;
    CHECK_OK(try_manifests(on, change));
    self->snapshots[self->count++] = (modelled){
        newest(on)->snapshot_id, manifests | (UINT64_C(1) << step), list_bytes(on, newest(on))};
}

static void take_step(model *self, size_t step) {
    fixture *on = self->on;
    const ApiTableMetadata *table = described(on);
    size_t choice = table->n_snapshots == 0 ? 0 : pick(self, 16);
    if (choice < 10) {
        commit_manifests(self, step, choice >= 8);
        return;
    }
    int64_t some = table->snapshots[pick(self, table->n_snapshots)]->snapshot_id;
    if (choice < 12) {
        remove_snapshot(on, some);
    } else if (choice == 12) {
        ApiSnapshotRef *ref = PROTO_NEW(on->memory, ApiSnapshotRef);
        ref->name = pick_branch(self);
        ref->snapshot_id = some;
        CHECK_OK(try_commit(on, UPDATE(on->memory, SET_SNAPSHOT_REF, .set_snapshot_ref = ref)));
    } else if (choice == 13) {
        CHECK_OK(
            try_commit(on, UPDATE(on->memory, UPGRADE_FORMAT_VERSION,
                                  .upgrade_format_version = MIN(table->format_version + 1, 3))));
    } else {
        write_lists(on);
    }
}

static void check_snapshot(const model *self, const ApiSnapshot *snapshot) {
    const modelled *expected = find(self, snapshot->snapshot_id);
    CHECK(slice_equal(list_bytes(self->on, snapshot), expected->file));
    manifest_list entries = listed(self->on, snapshot);
    uint64_t manifests = 0;
    int64_t rows = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const ApiManifestFile *entry = entries.items[i];
        CHECK_TEXT(entry->manifest_path, self->paths[entry->added_rows_count - 1]);
        manifests |= UINT64_C(1) << (entry->added_rows_count - 1);
        rows += entry->added_rows_count;
        CHECK((entry->optional_first_row_id_case != 0) == (snapshot->first_row_case != 0));
        for (size_t j = 0; snapshot->first_row_case != 0 && j < i; j++) {
            const ApiManifestFile *other = entries.items[j];
            CHECK(entry->first_row_id + entry->added_rows_count <= other->first_row_id ||
                  other->first_row_id + other->added_rows_count <= entry->first_row_id);
        }
    }
    CHECK(manifests == expected->manifests);
    CHECK_TEXT(summary_value(self->on, snapshot, "total-records"),
               arena_printf(self->on->memory, "%" PRId64, rows));
}

TEST(lists_match_a_model_and_their_files_never_change) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        SCOPED(arena_release) arena scratch = {0};
        model self = {.on = new_table(&scratch, 1 + (int)(seed % 3)), .random = seed};
        for (size_t step = 0; step < STEPS; step++) {
            take_step(&self, step);
            if (pick(&self, 4) == 0) {
                self.on->replica = restored(self.on, (metadata_codec)pick(&self, 2));
                check_same_table(self.on->table, self.on->replica);
            }
        }
        self.on->table = self.on->replica;
        const ApiTableMetadata *table = described(self.on);
        CHECK(table->n_snapshots > STEPS / 4);
        for (size_t i = 0; i < table->n_snapshots; i++) {
            check_snapshot(&self, table->snapshots[i]);
        }
    }
}
