/* `growler import`: registers what another Iceberg REST catalog holds, where its files are. */
#include "cli/commands.h"
#include "cli/transfer/adoption.h"
#include "cli/transfer/source_flags.h"

/* Far past what a catalog takes. It ends a dry run on a source that invents children. */
enum { DEPTH_MAX = 100 };

typedef struct {
    bool is_dry_run;
    source_choices source;
} options;

typedef struct {
    adoption adopter;
    arena *memory;
    item_list all;
    json_t *seen; /* A set. A source may repeat a name, or ignore `parent`. */
} importation;

static bool is_new(importation *self, const item *each) {
    SCOPED(arena_release) arena scratch = {0};
    const char *key = json_text_of(&scratch, json_hold(&scratch, item_to_json(each)));
    bool was_seen = json_object_get(self->seen, key) != NULL;
    json_object_set_new(self->seen, key, json_true());
    return !was_seen;
}

/* What came before a failure is kept. Shallow namespaces go first, since creating a deeper one
 * would make them without their properties. */
static status add_listed(importation *self, text_list namespace, item_kind kind) {
    item_list found = {0};
    status result = source_list(self->adopter.from, self->memory, namespace, kind, &found);
    for (size_t depth = 1, left = found.count; left > 0; depth++) {
        for (size_t i = 0; i < found.count; i++) {
            const item *each = &found.items[i];
            left -= each->namespace.count == depth;
            if (each->namespace.count == depth && is_new(self, each)) {
                ARENA_PUSH(self->memory, self->all.items, self->all.count, *each);
            }
        }
    }
    return result;
}

static status enter_namespace(importation *self, size_t index) {
    item *own = &self->all.items[index];
    text_list levels = own->namespace;
    REQUIRE(levels.count <= DEPTH_MAX, LIMIT_EXCEEDED,
            "the source's namespaces are nested more than %d deep", DEPTH_MAX);
    bool can_hold = false;
    item adopted = *own;
    TRY(adopt_namespace(&self->adopter, self->memory, &adopted, &can_hold));
    *own = adopted;
    for (item_kind kind = ITEM_NAMESPACE; can_hold && kind <= ITEM_VIEW; kind++) {
        SCOPED(status_release) status listed = add_listed(self, levels, kind);
        TRY(source_is_lost(self->adopter.from) ? TAKE(listed) : OK);
        if (failed(listed)) {
            own = &self->all.items[index];
            item_skip(own, SOURCE_FAILED,
                      own->message == NULL
                          ? arena_text(self->memory, listed.message)
                          : TEXT_CONCAT(self->memory, own->message, "; ", listed.message));
        }
    }
    return OK;
}

static status adopt_namespaces(importation *self) {
    SCOPED(progress_clear) progress shown = {0};
    TRY(add_listed(self, (text_list){0}, ITEM_NAMESPACE));
    for (size_t i = 0; i < self->all.count; i++) {
        if (self->all.items[i].kind == ITEM_NAMESPACE) {
            TRY(enter_namespace(self, i));
            progress_show(&shown, "Found %zu objects", self->all.count);
        }
    }
    return OK;
}

static status adopt_everything(importation *self) {
    TRY(adopt_namespaces(self));
    return items_work_on(self->memory, self->all,
                         self->adopter.is_dry_run ? "Compared" : "Went through", adopt_relation,
                         &self->adopter);
}

static void print_as_json(const importation *self, bool is_complete) {
    json_t *objects = json_array();
    for (size_t i = 0; i < self->all.count; i++) {
        if (self->all.items[i].outcome != NULL) {
            json_array_append_new(objects, item_to_json(&self->all.items[i]));
        }
    }
    print_json(json_pack("{s:s,s:b,s:b,s:o}", "catalog", self->adopter.catalog, "dry_run",
                         self->adopter.is_dry_run, "reached_end", is_complete, "objects", objects));
}

static void print_plan(const importation *self) {
    output_table shown = OUTPUT_TABLE(self->memory, "OUTCOME", "KIND", "NAME", "METADATA");
    for (size_t i = 0; i < self->all.count; i++) {
        const item *each = &self->all.items[i];
        if (each->outcome != NULL) {
            OUTPUT_ROW(&shown, each->outcome, item_kind_word(each->kind),
                       item_label(self->memory, each), each->metadata_location);
        }
    }
    print_table(&shown);
}

static void print_for_people(const importation *self) {
    if (self->adopter.is_dry_run) {
        print_plan(self);
        print_line("Would import %s. Their files were not opened.",
                   items_tally(self->memory, self->all, OUTCOME_PLANNED));
    } else {
        print_line("Imported %s.", items_tally(self->memory, self->all, OUTCOME_IMPORTED));
    }
    print_line("Here already: %s.", items_tally(self->memory, self->all, OUTCOME_PRESENT));
}

static status import_catalog(invocation *remote) {
    const options *chosen = remote->options;
    arena *memory = remote->memory;
    importation self = {{remote, .is_dry_run = chosen->is_dry_run},
                        memory,
                        .seen = json_hold(memory, json_object())};
    TRY(source_open_as_chosen(remote, remote->operands.items[0], &chosen->source,
                              &self.adopter.from));
    TRY(transfer_open_catalog(remote, &self.adopter.catalog, &(const ApiCatalog *){NULL}));
    status result = adopt_everything(&self);
    if (remote->wants_json) {
        print_as_json(&self, !failed(result));
    } else {
        print_for_people(&self);
    }
    (void)fflush(stdout);
    if (source_lacks_views(self.adopter.from)) {
        print_note("The source serves no views.");
    }
    size_t skipped_count = items_print_skipped(memory, self.all);
    TRY(status_wrap(result, "stopped early, and goes on if it is run again"));
    REQUIRE(skipped_count == 0, MISCONFIGURED, "skipped %s",
            items_tally(memory, self.all, OUTCOME_SKIPPED));
    return OK;
}

status command_import(arena *memory, int argc, char **argv) {
    static const action only[] = {{NULL, "URL", 1, 1, .run = import_catalog}};
    options chosen = {0};
    const flag flags[] = {
        {"dry-run", NULL, "Lists what it would do, and changes nothing.",
         .boolean = &chosen.is_dry_run},
    };
    const remote_command command = {
        "Registers every namespace, table and view of the Iceberg REST catalog at URL. No file\n"
        "is copied, nothing here is overwritten, and the source is only read.",
        "Stop the source's writers first: afterwards the two catalogs do not see each other's\n"
        "commits. It can be run again, and exits with 1 if it skipped anything.\n\n"
        "Examples:\n"
        "  growler import https://old.example.com/iceberg --dry-run\n"
        "  growler import https://old.example.com/iceberg --source-token-file token.txt",
        .actions = {FLAG_LIST(only)},
        .flags =
            flags_join(memory, (flag_list)FLAG_LIST(flags), source_flags(memory, &chosen.source)),
        .options = &chosen,
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
