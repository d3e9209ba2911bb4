#include "lib/base/parallel.h"
#include "lib/recovery/inventory.h"
#include "lib/recovery/labels.h"
#include "lib/recovery/table_check.h"
#include "lib/store/layout.h"

enum { TABLE_ROUNDS_MAX = 5 };

typedef struct {
    site store;
    bool checks_files;
    FILE *report;
    size_t fault_count;
    text_list objects; /* Below the catalogs' folder, listed before any root was read. */
    tree visited;      /* Labels, by uuid. */
    uint64_t greatest_registry_id; /* That a root refers to. */
} inspection;

static void fault(inspection *self, const char *label, const char *message) {
    fprintf(self->report, "FAULT  %s: %s\n", label, message);
    self->fault_count++;
}

static void fault_if_failed(inspection *self, const char *label, status result) {
    if (failed(result)) {
        fault(self, label, result.message);
    }
    status_release(result);
}

/* Whether all of the root could be replayed, or at least a first part. */
static bool read_and_report(inspection *self, const char *label, capture *taken) {
    SCOPED(status_release) status read = capture_read(taken);
    if (failed(read)) {
        fault(self, label, read.message);
        return false;
    }
    for (size_t i = 0; i < taken->faults.count; i++) {
        fault(self, label, taken->faults.items[i]);
    }
    size_t faults_before = self->fault_count;
    fault_if_failed(self, label, taken->faults.count == 0 ? inventory_check(taken) : OK);
    if (self->fault_count == faults_before && taken->faults.count == 0 &&
        taken->opened.size < taken->stored.bytes.size) {
        fprintf(self->report,
                "note   %s: %s: a torn tail at offset %zu, which was never acknowledged\n", label,
                taken->url, taken->opened.size);
    }
    return capture_is_open(taken);
}

typedef struct {
    uint64_t id;
    const char *last_failure; /* In the round before. */
    status result;
} suspect;

typedef struct {
    const capture *catalog;
    bool checks_files;
    suspect *items;
    size_t count;
} table_round;

static status check_suspect(void *context, size_t index) {
    const table_round *round = context;
    suspect *each = &round->items[index];
    const StoredEntry *entry = directory_get(&capture_state(round->catalog)->entries, each->id);
    each->result = entry == NULL ? OK : table_check(round->catalog, entry, round->checks_files);
    return OK;
}

/* Reports what has failed twice alike, and leaves in the round what has failed in a new way. */
static void judge_round(inspection *self, const char *label, table_round *round, bool is_last,
                        arena *memory) {
    const directory *entries = &capture_state(round->catalog)->entries;
    size_t left = 0;
    for (size_t i = 0; i < round->count; i++) {
        suspect each = round->items[i];
        SCOPED(status_release) status result = each.result;
        if (!failed(result)) {
            continue;
        }
        const char *name = label_of_entry(memory, entries, directory_get(entries, each.id));
        if (text_equal(each.last_failure, result.message) ||
            (is_last && result.reason != REASON_FILE_NOT_FOUND)) {
            fault(self, label, arena_printf(memory, "%s: %s", name, result.message));
        } else if (is_last) {
            fprintf(self->report, "note   %s: %s changes too fast for its files to be checked\n",
                    label, name);
        } else {
            round->items[left++] = (suspect){each.id, arena_text(memory, result.message), OK};
        }
    }
    round->count = left;
}

/* A later commit may delete a file, so it is missing only if a later root still names it. */
static status check_tables(inspection *self, const char *label, capture *catalog) {
    SCOPED(arena_release) arena scratch = {0};
    /* Part of a root names files that the rest may have let go. */
    bool is_current =
        catalog->faults.count == 0 || catalog->opened.size == catalog->stored.bytes.size;
    table_round round = {.catalog = catalog, .checks_files = self->checks_files && is_current};
    for (tree_cursor at = tree_start(capture_state(catalog)->entries.by_id); tree_next(&at);) {
        ARENA_PUSH(&scratch, round.items, round.count,
                   (suspect){((const StoredEntry *)at.value)->id, "", OK});
    }
    for (int number = 1; round.count > 0; number++) {
        TRY(number == 1 ? OK : capture_read(catalog));
        REQUIRE(capture_is_open(catalog), STORE_DAMAGED, "%s", catalog->faults.items[0]);
        TRY(parallel_for(round.count, check_suspect, &round));
        judge_round(self, label, &round, number == TABLE_ROUNDS_MAX, &scratch);
    }
    return OK;
}

static void note_registry_ids(inspection *self, const state *current) {
    uint64_t *greatest = &self->greatest_registry_id;
    for (tree_cursor at = tree_start(current->entries.by_id); tree_next(&at);) {
        const StoredGovernance *rules = ((const StoredEntry *)at.value)->governance;
        for (size_t i = 0; rules != NULL && i < rules->n_grants; i++) {
            *greatest = MAX(*greatest, rules->grants[i]->role_id);
        }
        for (size_t i = 0; rules != NULL && i < rules->n_attachments; i++) {
            *greatest = MAX(*greatest, rules->attachments[i]->definition_id);
        }
    }
}

static void note_unreferenced(const inspection *self, const char *label, const capture *catalog) {
    SCOPED(arena_release) arena scratch = {0};
    const char *folder = arena_printf(&scratch, "%s/segments/", uuid_format(catalog->owner).text);
    for (size_t i = 0; i < self->objects.count; i++) {
        const char *path = self->objects.items[i];
        if (text_starts_with(path, folder) &&
            tree_get(catalog->opened.contents.segments, slice_of_text(path + strlen(folder))) ==
                NULL) {
            fprintf(self->report, "note   %s: segment %s is unreferenced\n", label,
                    path + strlen(folder));
        }
    }
}

static void check_catalog(inspection *self, const char *label, uuid id) {
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(shared_release) const char *kept = shared_text(label);
    tree_put(&self->visited, SLICE_OF(id), kept);
    size_t faults_before = self->fault_count;
    capture *catalog = capture_of_catalog(&scratch, self->store, id);
    if (!read_and_report(self, label, catalog)) {
        return;
    }
    note_unreferenced(self, label, catalog);
    note_registry_ids(self, capture_state(catalog));
    fault_if_failed(self, label, check_tables(self, label, catalog));
    if (self->fault_count == faults_before) {
        fprintf(self->report,
                "ok     %s: position %" PRIu64 ", %zu tables and views, %zu segments\n", label,
                capture_state(catalog)->position, capture_state(catalog)->heads.count,
                catalog->named.count);
    }
}

/* With a damaged registry, any of them may be a catalog's. */
static void visit_unnamed_roots(inspection *self, bool registry_is_sound) {
    for (size_t i = 0; i < self->objects.count; i++) {
        SCOPED(arena_release) arena scratch = {0};
        text_list parts = text_split(&scratch, self->objects.items[i], '/');
        uuid id;
        if (parts.count != 2 || !text_equal(parts.items[1], "root") ||
            !uuid_parse(parts.items[0], &id) || tree_get(self->visited, SLICE_OF(id)) != NULL) {
            continue;
        }
        if (registry_is_sound) {
            fprintf(self->report,
                    "note   %s: the registry does not name it, as after a catalog is dropped\n",
                    layout_root(&scratch, self->store.url, id));
        } else {
            check_catalog(self, arena_printf(&scratch, "catalog %s", parts.items[0]), id);
        }
    }
}

/* The next role to be made would get the grants of one that the registry has forgotten. */
static status check_registry_is_not_behind(const inspection *self, capture *registry) {
    TRY(capture_read_sound(registry));
    REQUIRE(self->greatest_registry_id < capture_state(registry)->entries.next_id, STORE_DAMAGED,
            "%s: it was rolled back: a catalog refers to its entry %" PRIu64
            ", which it has yet to make",
            registry->url, self->greatest_registry_id);
    return OK;
}

status recovery_verify(site store, bool checks_files, FILE *report) {
    SCOPED(arena_release) arena scratch = {0};
    inspection self = {.store = store, .checks_files = checks_files, .report = report};
    TRY(store_list(SITE_ACCESS(store), layout_catalogs(&scratch, store.url), SIZE_MAX, &scratch,
                   &self.objects));
    capture *registry = capture_of_registry(&scratch, store);
    read_and_report(&self, REGISTRY_LABEL, registry);
    bool registry_is_sound = self.fault_count == 0;
    const state *names = capture_state(registry);
    registered_catalog each;
    for (tree_cursor at = tree_start(names->entries.by_id);
         registry_next_catalog(names, &at, &each);) {
        check_catalog(&self, label_of_catalog(&scratch, &each), each.uuid);
    }
    visit_unnamed_roots(&self, registry_is_sound);
    tree_release(&self.visited);
    if (registry_is_sound) {
        fault_if_failed(&self, REGISTRY_LABEL, check_registry_is_not_behind(&self, registry));
    }
    REQUIRE(self.fault_count == 0, STORE_DAMAGED, "%s has %zu fault%s", store.url, self.fault_count,
            self.fault_count == 1 ? "" : "s");
    fprintf(report, "%s is sound.%s\n", store.url,
            checks_files ? "" : " Table files were not checked.");
    return OK;
}
