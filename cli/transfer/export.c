/* `growler export`: the files, and the list of them, with which another catalog can take over. */
#include "cli/commands.h"
#include "cli/transfer/items.h"
#include "lib/json/json.h"

#define OUTCOME_EXPORTED "exported"

typedef struct {
    const invocation *remote;
    const char *catalog;
    item_list all;
    json_t *namespaces; /* With their properties. */
} exportation;

static void add(exportation *self, item each) {
    ARENA_PUSH(self->remote->memory, self->all.items, self->all.count, each);
}

static void add_relations(exportation *self, item_kind kind, text_list namespace, text_list names) {
    for (size_t i = 0; i < names.count; i++) {
        add(self, (item){kind, namespace, .name = names.items[i]});
    }
}

static status list_tables(exportation *self, text_list namespace) {
    ApiListTablesRequest in = API_LIST_TABLES_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_SET_TEXTS(&in, namespace_, namespace);
    do {
        ApiListTablesResponse *page = NULL;
        TRY(REMOTE_CALL(self->remote, catalog, ListTables, &in, &page));
        add_relations(self, ITEM_TABLE, namespace, PROTO_TEXTS(page, names));
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static status list_views(exportation *self, text_list namespace) {
    ApiListViewsRequest in = API_LIST_VIEWS_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_SET_TEXTS(&in, namespace_, namespace);
    do {
        ApiListViewsResponse *page = NULL;
        TRY(REMOTE_CALL(self->remote, catalog, ListViews, &in, &page));
        add_relations(self, ITEM_VIEW, namespace, PROTO_TEXTS(page, names));
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static status list_namespaces(exportation *self, text_list parent) {
    ApiListNamespacesRequest in = API_LIST_NAMESPACES_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_SET_TEXTS(&in, parent, parent);
    do {
        ApiListNamespacesResponse *page = NULL;
        TRY(REMOTE_CALL(self->remote, catalog, ListNamespaces, &in, &page));
        for (size_t i = 0; i < page->n_namespaces; i++) {
            const ApiNamespace *found = page->namespaces[i];
            text_list levels = PROTO_TEXTS(found, levels);
            add(self, (item){ITEM_NAMESPACE, levels, .outcome = OUTCOME_EXPORTED});
            properties all = PROTO_MAP(self->remote->memory, found, properties);
            json_array_append_new(self->namespaces,
                                  json_pack("{s:o,s:o}", "namespace", json_from_texts(levels),
                                            "properties", json_from_properties(all)));
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static status list_contents(exportation *self, text_list namespace) {
    TRY(list_tables(self, namespace));
    TRY(list_views(self, namespace));
    return list_namespaces(self, namespace);
}

/* Each namespace comes after its parent. */
static status list_everything(exportation *self) {
    SCOPED(progress_clear) progress shown = {0};
    TRY(list_namespaces(self, (text_list){0}));
    for (size_t i = 0; i < self->all.count; i++) {
        if (self->all.items[i].kind == ITEM_NAMESPACE) {
            SCOPED(status_release)
            status listed = list_contents(self, self->all.items[i].namespace);
            TRY(ends_the_run(listed) ? TAKE(listed) : OK);
            if (failed(listed)) {
                item_skip(&self->all.items[i], reason_name(listed.reason),
                          arena_printf(self->remote->memory, "cannot list all that it holds: %s",
                                       listed.message));
            }
            progress_show(&shown, "Found %zu objects", self->all.count);
        }
    }
    return OK;
}

static status ensure_table(const exportation *self, arena *scratch, item *each) {
    ApiGetTableRequest in = API_GET_TABLE_REQUEST__INIT;
    in.catalog = self->catalog;
    in.table = item_identifier(scratch, each);
    in.referenced_snapshots_only = true;
    in.ensure_files = true;
    ApiGetTableResponse *reply = NULL;
    TRY(TRANSFER_CALL(self->remote, scratch, GetTable, &in, &reply));
    each->metadata_location = reply->table->metadata_location;
    return OK;
}

/* A view's file is the truth, so the load reads it. */
static status ensure_view(const exportation *self, arena *scratch, item *each) {
    ApiGetViewRequest in = API_GET_VIEW_REQUEST__INIT;
    in.catalog = self->catalog;
    in.view = item_identifier(scratch, each);
    ApiGetViewResponse *reply = NULL;
    TRY(TRANSFER_CALL(self->remote, scratch, GetView, &in, &reply));
    each->metadata_location = reply->view->metadata_location;
    return OK;
}

static status ensure_files(void *context, arena *scratch, item *each) {
    SCOPED(status_release)
    status result = (each->kind == ITEM_TABLE ? ensure_table : ensure_view)(context, scratch, each);
    each->outcome = OUTCOME_EXPORTED;
    if (failed(result)) {
        item_skip(each, reason_name(result.reason), arena_text(scratch, result.message));
    }
    return ends_the_run(result) ? TAKE(result) : OK;
}

static void print_as_json(const exportation *self, bool is_current) {
    json_t *lists[] = {[ITEM_TABLE] = json_array(), [ITEM_VIEW] = json_array()};
    json_t *skipped = json_array();
    for (size_t i = 0; i < self->all.count; i++) {
        item each = self->all.items[i];
        each.outcome = NULL;
        if (each.reason != NULL || each.kind != ITEM_NAMESPACE) {
            json_array_append_new(each.reason != NULL ? skipped : lists[each.kind],
                                  item_to_json(&each));
        }
    }
    print_json(json_pack("{s:s,s:b,s:O,s:o,s:o,s:o}", "catalog", self->catalog, "changed_meanwhile",
                         !is_current, "namespaces", self->namespaces, "tables", lists[ITEM_TABLE],
                         "views", lists[ITEM_VIEW], "skipped", skipped));
}

static void print_as_table(const exportation *self) {
    arena *memory = self->remote->memory;
    output_table shown = OUTPUT_TABLE(memory, "KIND", "NAME", "METADATA");
    for (size_t i = 0; i < self->all.count; i++) {
        const item *each = &self->all.items[i];
        if (each->reason == NULL) {
            OUTPUT_ROW(&shown, item_kind_word(each->kind), item_label(memory, each),
                       each->metadata_location);
        }
    }
    print_table(&shown);
}

static status export_catalog(invocation *remote) {
    arena *memory = remote->memory;
    exportation self = {remote, .namespaces = json_hold(memory, json_array())};
    const ApiCatalog *before = NULL;
    const ApiCatalog *after = NULL;
    TRY(transfer_open_catalog(remote, &self.catalog, &before));
    TRY(list_everything(&self));
    TRY(items_work_on(memory, self.all, "Exported", ensure_files, &self));
    TRY(transfer_open_catalog(remote, &self.catalog, &after));

    bool is_current = before->position == after->position;
    if (remote->wants_json) {
        print_as_json(&self, is_current);
    } else {
        print_as_table(&self);
    }
    (void)fflush(stdout);
    size_t skipped_count = items_print_skipped(memory, self.all);
    print_note("Exported %s.", items_tally(memory, self.all, OUTCOME_EXPORTED));
    if (!is_current) {
        print_note("Commits came meanwhile, which the list may lack. To move the catalog, stop its "
                   "writers and export again.");
    }
    REQUIRE(skipped_count == 0, MISCONFIGURED, "skipped %s",
            items_tally(memory, self.all, OUTCOME_SKIPPED));
    return OK;
}

status command_export(arena *memory, int argc, char **argv) {
    static const action only[] = {{.run = export_catalog}};
    const remote_command command = {
        "Writes every metadata.json and manifest list that is only inline so far, and lists\n"
        "each table's and view's file, which any Iceberg catalog can register.",
        "It changes nothing in the catalog, and exits with 1 if it skipped anything.\n\n"
        "Examples:\n"
        "  growler export --json > tables.json",
        .actions = {FLAG_LIST(only)}, .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
