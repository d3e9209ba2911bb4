#include "lib/iceberg/table_json.h"
#include "services/catalog/iceberg_rest/handlers.h"
#include "services/catalog/iceberg_rest/table_reply.h"

static commit_options opening_options(const exchange *self) {
    commit_options options = exchange_showing(self);
    options.needs.credential = wants_credential(self);
    return options;
}

status rest_create_table(exchange *self) {
    ApiCreateTable in = API_CREATE_TABLE__INIT;
    in.table = self->name;
    bool stages = false;
    TRY(json_required_text(self->body, "name", &self->name->name));
    TRY(json_optional_bool(self->body, "stage-create", &stages));
    TRY(table_definition_from_json(self->memory, self->body, &in.definition));
    commit_options options = opening_options(self);
    change_result result;
    TRY(stages ? table_stage(self->core, self->catalog, &in, options.needs, &result.relation)
               : exchange_commit(self, CHANGE(CREATE_TABLE, create_table, &in), options, &result));
    show_loaded_table(self, &result.relation, SNAPSHOTS_ALL);
    return OK;
}

status rest_register_table(exchange *self) {
    ApiRegisterRelation *in = NULL;
    change_result result;
    TRY(register_from_json(self, &in));
    TRY(exchange_commit(self, CHANGE(REGISTER_TABLE, register_table, in), opening_options(self),
                        &result));
    show_loaded_table(self, &result.relation, SNAPSHOTS_ALL);
    return OK;
}

status rest_load_table(exchange *self) {
    const char *choice = properties_get(self->request->query, "snapshots");
    bool referenced = choice != NULL && text_equal_ignoring_case(choice, "refs");
    REQUIRE(choice == NULL || referenced || text_equal_ignoring_case(choice, "all"),
            INVALID_ARGUMENT, "`snapshots` must be `all` or `refs`, not `%s`", choice);
    snapshot_choice snapshots = referenced ? SNAPSHOTS_REFERENCED : SNAPSHOTS_ALL;
    loaded_relation loaded;
    TRY(relation_load(self->core, self->catalog, RELATION_TABLE, self->name,
                      opening_options(self).needs, &loaded));
    if (!answer_if_unmodified(self, &loaded, snapshots)) {
        show_loaded_table(self, &loaded, snapshots);
    }
    return OK;
}

static status read_update(arena *memory, const json_t *request, ApiIdentifier *name,
                          ApiChange **out) {
    ApiUpdateTable *in = PROTO_NEW(memory, ApiUpdateTable);
    in->table = name;
    /* A misspelt member must not pass for a commit with nothing to check or to do. */
    TRY(json_required_array(request, "requirements", &(json_t *){NULL}));
    TRY(json_required_array(request, "updates", &(json_t *){NULL}));
    READ_LIST(memory, request, in, requirements, table_requirement_from_json);
    READ_LIST(memory, request, in, updates, table_update_from_json);
    *out = ARENA_NEW(memory, ApiChange);
    **out = *CHANGE(UPDATE_TABLE, update_table, in);
    return OK;
}

status rest_update_table(exchange *self) {
    ApiChange *change = NULL;
    change_result result;
    TRY(read_update(self->memory, self->body, self->name, &change));
    TRY(exchange_commit(self, change, exchange_showing(self), &result));
    show_committed_table(self, &result.relation);
    return OK;
}

status rest_commit_transaction(exchange *self) {
    json_t *list = NULL;
    TRY(json_required_array(self->body, "table-changes", &list));
    size_t count = json_array_size(list);
    ApiChange **changes = ARENA_ARRAY(self->memory, ApiChange *, count);
    for (size_t i = 0; i < count; i++) {
        ApiIdentifier *name = NULL;
        TRY(identifier_from_json(self->memory, json_array_get(list, i), "identifier", &name));
        TRY(read_update(self->memory, json_array_get(list, i), name, &changes[i]));
    }
    return catalog_commit(self->core, self->catalog, changes, count, exchange_silent(self),
                          &(commit_result){0});
}

static status drop(exchange *self, bool purge, commit_options options, change_result *out) {
    ApiDropTable in = API_DROP_TABLE__INIT;
    in.table = self->name;
    in.purge = purge;
    return exchange_commit(self, CHANGE(DROP_TABLE, drop_table, &in), options, out);
}

status rest_drop_table(exchange *self) {
    bool purge = false;
    TRY(http_server_query_flag(self->request, "purgeRequested", &purge));
    return drop(self, purge, exchange_silent(self), &(change_result){0});
}

status rest_unregister_table(exchange *self) {
    change_result result;
    TRY(drop(self, false, exchange_showing(self), &result));
    show_committed_table(self, &result.relation);
    return OK;
}

/* Reports are checked and let go: nothing in the catalog depends on them. */
status rest_report_metrics(exchange *self) {
    TRY(json_required_text(self->body, "report-type", &(const char *){NULL}));
    return rest_relation_exists(self);
}
