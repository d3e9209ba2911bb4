#include "lib/journal/rebase.h"

#include "lib/journal/collection.h"
#include "lib/journal/compaction.h"
#include "tests/unit/journal/rig.h"

/* A catalog in segments. Its commit number N creates the namespace nN, with that as its key. */
typedef struct {
    rig *world;
    protocol *replica;
    int commits;
    uint8_t compactions;
} busy;

static const char *name_of(const busy *self, int number) {
    return arena_printf(self->world->memory, "n%d", number);
}

static void commit(busy *self, int count) {
    for (; count > 0; count--) {
        const char *name = name_of(self, self->commits++);
        CHECK_OK(create_now(self->world, self->replica, name, name));
    }
}

static checkpoint *prepare(busy *self, compaction_depth depth) {
    rig *world = self->world;
    /* As if under a limit that nothing fits. */
    root cramped = *rig_root(world);
    cramped.contents.state.settings.root_bytes_max = 1;
    compaction_order order = {
        &world->segments, false, world->now.wall_ms, {{++self->compactions}}, depth};
    slice bytes;
    CHECK_OK(compaction_prepare(&cramped, world->bytes, order, world->memory, &bytes));
    return rig_open_offer(world, &cramped, bytes);
}

/* Collection follows at once, which is the worst for a fold under way. */
static status install(busy *self, const checkpoint *offer) {
    TRY(install_now(self->world, self->replica, offer));
    return collection_run(rig_root(self->world), &self->world->segments);
}

static void roll(busy *self, int commits_before) {
    commit(self, commits_before);
    CHECK_OK(install(self, prepare(self, COMPACT_BY_ROLL)));
}

static void rebase(const busy *self, checkpoint *fold) {
    rig *world = self->world;
    CHECK(rebase_is_possible(fold, rig_root(world)));
    CHECK_OK(rebase_offer(fold, rig_root(world), world->bytes, &world->segments, world->memory));
}

static busy busy_new(arena *memory) {
    rig *world = rig_new(memory, false, (properties){0});
    busy self = {world, replica_new(world, 1), 0, 0};
    roll(&self, 2);
    return self;
}

/* From the store alone, every commit is there once, and its key too. */
static void check_whole(const busy *self) {
    const contents *found = &rig_root(self->world)->contents;
    CHECK_INT(found->state.position, self->commits);
    CHECK_OK(segments_keep(segments_of_kind(self->world->memory, found->segments, SEGMENT_OF(KEYS)),
                           &self->world->segments));
    for (int i = 0; i < self->commits; i++) {
        const char *name = name_of(self, i);
        uint8_t key[REQUEST_KEY_BYTES] = {0};
        remembered_request outcome;
        memcpy(key, name, strlen(name) + 1);
        CHECK(directory_find(&found->state.entries, CATALOG_ENTRY_ID, GROUP_NAMESPACES, name));
        CHECK_INT(ledger_recall(&found->ledger, key, &outcome), RECALL_FOUND);
        CHECK_INT(outcome.position, i + 1);
    }
}

TEST(invariant_8_a_fold_outlasts_rolls_and_collections) {
    for (int rolls = 1; rolls <= 6; rolls++) {
        for (int frames = 0; frames <= 1; frames++) {
            busy self = busy_new(memory);
            protocol *reader = replica_new(self.world, 2);
            submit_read(self.world, reader);
            replica_run(self.world, reader);
            commit(&self, frames);
            checkpoint *fold = prepare(&self, COMPACT_BY_FOLD);
            uint64_t position = fold->decoded.state.position;
            for (int i = 0; i < rolls; i++) {
                roll(&self, 2);
            }
            CHECK_FAILS(install(&self, fold), STALE_CHECKPOINT, "has been rewritten");
            rebase(&self, fold);
            commit(&self, 1);
            CHECK_OK(install(&self, fold));
            CHECK_INT(rig_root(self.world)->contents.base->reference->directory, position);
            check_whole(&self);
            for (int i = 0; i < 5; i++) {
                roll(&self, 2);
                check_whole(&self);
            }
            const journal_request *read = submit_read(self.world, reader);
            replica_run(self.world, reader);
            CHECK_OK(result_of(read));
            CHECK_INT(read->state.position, self.commits);
        }
    }
}

TEST(a_fold_that_is_ahead_of_the_last_roll_is_rebased_and_may_be_again) {
    for (int is_overtaken_again = 0; is_overtaken_again <= 1; is_overtaken_again++) {
        busy self = busy_new(memory);
        commit(&self, 1);
        const checkpoint *early_roll = prepare(&self, COMPACT_BY_ROLL);
        commit(&self, 2);
        checkpoint *fold = prepare(&self, COMPACT_BY_FOLD);
        commit(&self, 1);
        CHECK_OK(install(&self, early_roll));
        rebase(&self, fold);
        if (is_overtaken_again) {
            roll(&self, 1);
            rebase(&self, fold);
        }
        CHECK_OK(install(&self, fold));
        CHECK_INT(rig_root(self.world)->frame_count, !is_overtaken_again);
        check_whole(&self);
    }
}

TEST(invariant_8_of_two_folds_of_one_generation_the_loser_is_refused_and_collected) {
    busy self = busy_new(memory);
    commit(&self, 1);
    checkpoint *loser = prepare(&self, COMPACT_BY_FOLD);
    CHECK_OK(install(&self, prepare(&self, COMPACT_BY_FOLD)));
    const root *latest = rig_root(self.world);
    CHECK(!rebase_is_possible(loser, latest));
    text_list left;
    CHECK_OK(self.world->segments.list(self.world, memory, &left));
    CHECK_INT(left.count, latest->contents.segments.count);
    /* The root itself refuses it, whatever frame it claims to end at. */
    loser->last_frame_checksum = latest->checksum;
    CHECK_FAILS(install(&self, loser), STALE_CHECKPOINT, "has let segment");
    check_whole(&self);
}

TEST(only_a_new_fold_is_rebased) {
    busy self = busy_new(memory);
    const root *before = rig_root(self.world);
    commit(&self, 1);
    const checkpoint *fold = prepare(&self, COMPACT_BY_FOLD);
    CHECK(rebase_suits(fold, before) && rebase_suits(fold, NULL));
    CHECK_OK(install(&self, fold));
    CHECK(!rebase_suits(fold, protocol_root(self.replica)));
    commit(&self, 1);
    CHECK(!rebase_suits(prepare(&self, COMPACT_BY_ROLL), before));
}

TEST(a_fold_is_due_at_twice_its_size_until_the_log_is_slow_to_read) {
    const uint64_t written_and_due_mib[][3] = {
        {0, 2, 8}, {3, 6, 12}, {8, 16, 32}, {64, 16, 32}, {400, 100, 200}};
    for (size_t i = 0; i < COUNT_OF(written_and_due_mib); i++) {
        const uint64_t *row = written_and_due_mib[i];
        CHECK_INT(compaction_fold_threshold(row[0] * MIB, 256 * KIB, FOLD_ON_TIME), row[1] * MIB);
        CHECK_INT(compaction_fold_threshold(row[0] * MIB, 256 * KIB, FOLD_WHEN_LATE), row[2] * MIB);
    }
}
