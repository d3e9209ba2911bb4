/* Every root is weighed before any is written, so a refusal leaves the store as it was. The
 * registry is written last: until then, services refuse a store that had none. */
#include "lib/recovery/inventory.h"
#include "lib/recovery/labels.h"
#include "lib/recovery/losses.h"
#include "lib/recovery/naming.h"
#include "lib/recovery/purges.h"
#include "lib/recovery/replacement.h"
#include "lib/store/probe.h"

typedef struct {
    restore_options options;
    FILE *report;
    store_traits traits;
    capture *saved_registry;
    capture *present_registry;
    registered_catalog *catalogs; /* Those to restore. */
    size_t catalog_count;
    size_t loss_count;
} restoration;

typedef status (*root_step)(restoration *self, const char *label, const capture *saved,
                            capture *present);

static void print_lines(const restoration *self, text_list lines) {
    for (size_t i = 0; i < lines.count; i++) {
        fprintf(self->report, "  %s\n", lines.items[i]);
    }
}

static void print_effects(const restoration *self, const root *present, const capture *saved) {
    SCOPED(arena_release) arena scratch = {0};
    print_lines(self, losses_between(&scratch, present, saved));
    print_lines(self, purges_warnings(&scratch, &present->contents.state.entries,
                                      &capture_state(saved)->entries));
}

/* Its catalogs would lose their names, and its ids would mean other roles. */
static status check_same_store(const capture *present, const capture *saved) {
    REQUIRE(present->kind != OBJECT_REGISTRY || present->header.kind != OBJECT_REGISTRY ||
                uuid_equal(present->header.owner, saved->owner),
            INVALID_ARGUMENT,
            "%s is the registry of another store than the backup's: restore into an empty one",
            present->url);
    return OK;
}

static status weigh(restoration *self, const char *label, const capture *saved, capture *present) {
    SCOPED(arena_release) arena scratch = {0};
    TRY(inventory_check(saved));
    TRY(capture_read(present));
    REQUIRE(MAX(saved->header.least_writer_version, present->opened.header.least_writer_version) <=
                FORMAT_VERSION,
            UNSUPPORTED_FORMAT, "it needs a writer of a later format: upgrade Growler");
    /* What can't be read may hold commits, and may yet be mended. */
    if (present->faults.count > 0 && present->opened.size < present->stored.bytes.size) {
        fprintf(self->report,
                "Any commit in the part of %s that cannot be read is lost by a restore:\n", label);
        print_lines(self, present->faults);
        self->loss_count += !self->options.may_lose_commits;
    }
    if (!self->options.may_lose_commits &&
        losses_between(&scratch, &present->opened, saved).count > 0) {
        fprintf(self->report,
                "Would take %s from position %" PRIu64 " to the backup's, %" PRIu64 ":\n", label,
                capture_state(present)->position, capture_state(saved)->position);
        print_effects(self, &present->opened, saved);
        self->loss_count++;
    }
    return OK;
}

static status permit(void *context, const capture *present, const capture *saved) {
    const restoration *self = context;
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(self->options.may_lose_commits ||
                losses_between(&scratch, &present->opened, saved).count == 0,
            CONTENDED, "a commit has come since the restore began: give --force to lose it");
    return check_same_store(present, saved);
}

static status bring_back(restoration *self, const char *label, const capture *saved,
                         capture *present) {
    SCOPED(root_release) root replaced = {0};
    TRY(replacement_run((replacement_order){saved, present, self->traits, permit, self},
                        &replaced));
    fprintf(self->report, "Restored %s as it was at position %" PRIu64 "\n", label,
            capture_state(saved)->position);
    print_effects(self, &replaced, saved);
    return OK;
}

/* One catalog at a time is in memory. */
static status for_each_root(restoration *self, root_step step) {
    for (size_t i = 0; i < self->catalog_count; i++) {
        SCOPED(arena_release) arena scratch = {0};
        uuid id = self->catalogs[i].uuid;
        const char *label = label_of_catalog(&scratch, &self->catalogs[i]);
        capture *saved = capture_of_catalog(&scratch, self->saved_registry->home, id);
        TRY(status_wrap(capture_read_sound(saved), "the backup of %s is unusable", label));
        capture *present = capture_of_catalog(&scratch, self->present_registry->home, id);
        TRY(status_wrap(step(self, label, saved, present), "%s", label));
    }
    return self->options.only_catalog != NULL
               ? OK
               : status_wrap(
                     step(self, REGISTRY_LABEL, self->saved_registry, self->present_registry),
                     REGISTRY_LABEL);
}

static status choose_one_catalog(restoration *self, arena *memory) {
    const capture *present = self->present_registry;
    const state *saved = capture_state(self->saved_registry);
    registered_catalog found;
    TRY(status_wrap(registry_find_catalog(saved, self->options.only_catalog, &found),
                    "in the backup"));
    REQUIRE(present->faults.count == 0, STORE_DAMAGED,
            "%s: restore the whole store, or first the registry with --registry",
            present->faults.items[0]);
    REQUIRE(capture_state(present)->entries.next_id >= saved->entries.next_id, STORE_DAMAGED,
            "%s is older than the backup's, and would give the catalog's grants to new roles: "
            "first restore it with --registry",
            present->url);
    ARENA_PUSH(memory, self->catalogs, self->catalog_count, found);
    return status_wrap(naming_check(capture_state(present), &found), "cannot restore %s",
                       label_of_catalog(memory, &found));
}

static status choose_catalogs(restoration *self, arena *memory) {
    if (self->options.only_catalog != NULL) {
        return choose_one_catalog(self, memory);
    }
    const state *saved = capture_state(self->saved_registry);
    registered_catalog each;
    for (tree_cursor at = tree_start(saved->entries.by_id);
         !self->options.only_registry && registry_next_catalog(saved, &at, &each);) {
        ARENA_PUSH(memory, self->catalogs, self->catalog_count, each);
    }
    return OK;
}

status recovery_restore(site backup, site store, restore_options options, FILE *report) {
    SCOPED(arena_release) arena scratch = {0};
    restoration self = {options, report, .saved_registry = capture_of_registry(&scratch, backup),
                        .present_registry = capture_of_registry(&scratch, store)};
    REQUIRE(!text_equal(backup.url, store.url), INVALID_ARGUMENT,
            "the backup and the store are both %s", store.url);
    TRY(status_wrap(capture_read_sound(self.saved_registry), "%s is not a whole backup",
                    backup.url));
    TRY(inventory_check_absent(store));
    TRY(capture_read(self.present_registry));
    TRY(check_same_store(self.present_registry, self.saved_registry));
    TRY(choose_catalogs(&self, &scratch));
    TRY(for_each_root(&self, weigh));
    REQUIRE(self.loss_count == 0, NOT_EMPTY,
            "nothing was restored, as commits would be lost: give --force to lose them, or restore "
            "less with --catalog or --registry");

    store_findings found;
    TRY(store_probe(SITE_ACCESS(store), store.url, &scratch, &found));
    self.traits = found.traits;
    TRY(for_each_root(&self, bring_back));
    if (options.only_catalog != NULL) {
        TRY(status_wrap(naming_ensure(self.present_registry, self.traits, self.catalogs),
                        "the catalog's root is restored, but not its name"));
    }
    fprintf(report, "Table files are not in a backup: `growler verify` looks for them.\n");
    return OK;
}
