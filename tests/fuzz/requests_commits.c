/* REST bodies and gRPC messages, as far as the tables and views that they make. */
#include "lib/iceberg/view_json.h"
#include "lib/proto/to_json.h"
#include "protos/growler/v1/catalog.pb-c.h"
#include "protos/growler/v1/governance.pb-c.h"
#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/catalog/gravitino_rest/alteration.h"
#include "tests/fuzz/objects.h"
#include "tests/fuzz/requests.h"

enum { NO_TABLE = 0xff, UPDATES_ALONE_MAX = 6 };

static const view_context VIEW_CONTEXT = {1000, {{1}}, "s3://b/v"};

/* The rig checks that each commit comes out the same planned, replayed and restored. */
static void update_table(arena *memory, uint8_t which, const ApiUpdateTable *change) {
    rig self = *sample_commit(which);
    self.memory = memory;
    self.table = which == NO_TABLE ? NULL : self.base;
    if (!accepted(
            table_check_requirements(self.table, change->requirements, change->n_requirements))) {
        return;
    }
    if (self.table == NULL) {
        self.context.previous_file = NULL;
        self.context.previous_file_exists = false;
        if (accepted(table_update(memory, NULL, change->updates, change->n_updates, &self.context,
                                  &self.plan))) {
            check_table(memory, self.plan.next);
        }
        return;
    }
    bool changed = false;
    if (change->table != NULL) { /* Any sign would do, to commit each update alone. */
        for (size_t i = 0; i < MIN(change->n_updates, UPDATES_ALONE_MAX); i++) {
            changed |= accepted(rig_apply(&self, change->updates + i, 1));
        }
    } else {
        changed = accepted(rig_apply(&self, change->updates, change->n_updates));
    }
    if (changed) {
        check_table_file(memory, self.table);
    }
}

static void update_view(arena *memory, const ApiUpdateView *change) {
    const ApiViewMetadata *next = NULL;
    if (accepted(
            view_check_requirements(sample_view(), change->requirements, change->n_requirements)) &&
        accepted_as_argument(view_update(memory, sample_view(), change->updates, change->n_updates,
                                         &VIEW_CONTEXT, &next))) {
        check_view(memory, next);
    }
}

static void create_table(arena *memory, const ApiTableDefinition *wanted) {
    const table_metadata *table = NULL;
    rig self = rig_of_table(memory, NULL);
    if (wanted != NULL && accepted(table_create(memory, wanted, &self.context, &table))) {
        check_table(memory, table);
    }
}

static void create_view(arena *memory, const ApiViewDefinition *wanted) {
    const ApiViewMetadata *view = NULL;
    if (wanted != NULL && accepted_as_argument(view_create(memory, wanted, &VIEW_CONTEXT, &view))) {
        check_view(memory, view);
    }
}

#define READ_EACH(message, field, read_one)                                                        \
    for (size_t i = 0; i < json_array_size(json_member(body, #field)); i++) {                      \
        PROTO_PUSH(memory, message, field, NULL);                                                  \
        TRY(read_one(memory, json_array_get(json_member(body, #field), i), &(message)->field[i])); \
    }

static status read_table_change(arena *memory, const json_t *body, ApiUpdateTable *out) {
    READ_EACH(out, requirements, table_requirement_from_json)
    READ_EACH(out, updates, table_update_from_json)
    out->table = json_member(body, "identifier") == NULL ? NULL : PROTO_NEW(memory, ApiIdentifier);
    return OK;
}

static status read_view_change(arena *memory, const json_t *body, ApiUpdateView *out) {
    READ_EACH(out, requirements, view_requirement_from_json)
    READ_EACH(out, updates, view_update_from_json)
    return OK;
}

/* A body's meaning comes from its route, so this gives it to the reader of each. */
static ApiChange *read_body(arena *memory, json_t *body) {
    ApiChange *change = PROTO_NEW(memory, ApiChange);
    ApiUpdateTable *table_change = PROTO_NEW(memory, ApiUpdateTable);
    ApiUpdateView *view_change = PROTO_NEW(memory, ApiUpdateView);
    ApiCreateTable *table = PROTO_NEW(memory, ApiCreateTable);
    ApiCreateView *view = PROTO_NEW(memory, ApiCreateView);
    if (accepted_as_argument(view_definition_from_json(memory, body, &view->definition))) {
        change->kind_case = API_CHANGE__KIND_CREATE_VIEW;
        change->create_view = view;
    } else if (accepted_as_argument(table_definition_from_json(memory, body, &table->definition))) {
        change->kind_case = API_CHANGE__KIND_CREATE_TABLE;
        change->create_table = table;
    } else if (accepted_as_argument(read_table_change(memory, body, table_change))) {
        change->kind_case = API_CHANGE__KIND_UPDATE_TABLE;
        change->update_table = table_change;
    } else if (accepted_as_argument(read_view_change(memory, body, view_change))) {
        change->kind_case = API_CHANGE__KIND_UPDATE_VIEW;
        change->update_view = view_change;
    } else {
        accepted(read_alteration(&(gravitino){.memory = memory, .body = body},
                                 ALTERS_NAME | ALTERS_VERSION | ALTERS_CONTENT, &(alteration){0}));
    }
    return change;
}

static void apply(arena *memory, uint8_t which, const ApiChange *change) {
    if (change->kind_case == API_CHANGE__KIND_CREATE_TABLE) {
        create_table(memory, change->create_table->definition);
    } else if (change->kind_case == API_CHANGE__KIND_CREATE_VIEW) {
        create_view(memory, change->create_view->definition);
    } else if (change->kind_case == API_CHANGE__KIND_UPDATE_TABLE) {
        update_table(memory, which, change->update_table);
    } else if (change->kind_case == API_CHANGE__KIND_UPDATE_VIEW) {
        update_view(memory, change->update_view);
    }
}

void try_rest_body(arena *memory, slice input) {
    json_t *body = NULL;
    if (input.size > 0 && accepted_as_argument(json_parse(memory, slice_from(input, 1), &body))) {
        apply(memory, input.data[0], read_body(memory, body));
    }
}

void try_grpc_commit(arena *memory, slice input) {
    ApiChange *change = NULL;
    if (input.size > 0 && accepted_as_argument(PROTO_UNPACK(memory, ApiChange, PROTO_FROM_PEER,
                                                            slice_from(input, 1), &change))) {
        apply(memory, input.data[0], change);
    }
}

void try_grpc_request(arena *memory, slice input) {
    static const ProtobufCServiceDescriptor *const services[] = {
        &api_catalog_service__descriptor, &api_governance_service__descriptor,
        &api_maintenance_service__descriptor};
    if (input.size == 0) {
        return;
    }
    const ProtobufCServiceDescriptor *service = services[input.data[0] % COUNT_OF(services)];
    const ProtobufCMessageDescriptor *type =
        service->methods[input.data[0] / COUNT_OF(services) % service->n_methods].input;
    void *request = NULL;
    void *again = NULL;
    if (accepted_as_argument(
            proto_unpack(memory, type, PROTO_FROM_PEER, slice_from(input, 1), &request))) {
        json_text_of(memory, json_hold(memory, proto_to_json(request)));
        CHECK_OK(proto_unpack(memory, type, PROTO_FROM_PEER, proto_pack(memory, request), &again));
        CHECK(proto_equal(request, again));
        CHECK(proto_equal(request, arena_hold(memory, proto_share(request))));
    }
}

/* As JSON, and as the message that it is read into. */
static void seed_body(arena *memory, size_t which, const char *text) {
    json_t *body = NULL;
    fuzz_seed_of_sample('r', which, fuzz_quoted(memory, text));
    CHECK_OK(json_parse(memory, fuzz_quoted(memory, text), &body));
    fuzz_seed_of_sample('c', which, proto_pack(memory, &read_body(memory, body)->base));
}

static void seed_grpc_updates(arena *memory) {
    ApiChange *change = PROTO_NEW(memory, ApiChange);
    change->kind_case = API_CHANGE__KIND_UPDATE_TABLE;
    change->update_table = PROTO_NEW(memory, ApiUpdateTable);
    ApiTableUpdate *expiry = PROTO_NEW(memory, ApiTableUpdate);
    expiry->update_case = API_TABLE_UPDATE__UPDATE_EXPIRE_SNAPSHOTS;
    expiry->expire_snapshots = PROTO_NEW(memory, ApiExpireSnapshots);
    expiry->expire_snapshots->max_age_ms = expiry->expire_snapshots->min_snapshots = 1;
    ApiTableUpdate *append = rig_manifest_update(memory, "s3://b/t/metadata/new.avro");
    ApiTableUpdate *replace = rig_manifest_update(memory, "s3://b/t/metadata/merged.avro");
    replace->commit_manifests->operation = "replace";
    PROTO_PUSH(memory, replace->commit_manifests, removed_paths, "s3://b/t/metadata/0.avro");
    PROTO_SET_MAP(memory, replace->commit_manifests, summary,
                  PROPERTIES(memory, {"added-files-size", "9"}));
    replace->commit_manifests->parent_case = API_COMMIT_MANIFESTS__PARENT_PARENT_SNAPSHOT_ID;
    const table_metadata *last = sample_commit(sample_commit_count() - 1)->base;
    table_inline_list_set lists = table_inline_lists(memory, last, 0);
    replace->commit_manifests->parent_snapshot_id = lists.items[lists.count - 1].snapshot_id;
    ApiTableUpdate *updates[] = {append, expiry, replace, append};
    for (size_t first = 0; first < COUNT_OF(updates); first++) {
        change->update_table->updates = updates + first;
        change->update_table->n_updates = MIN(2, COUNT_OF(updates) - first);
        fuzz_seed_of_sample('c', 0, proto_pack(memory, &change->base));
        fuzz_seed_of_sample('c', sample_commit_count() - 1, proto_pack(memory, &change->base));
    }
    ApiCommitRequest *request = PROTO_NEW(memory, ApiCommitRequest);
    PROTO_PUSH(memory, request, changes, change);
    const ProtobufCServiceDescriptor *service = &api_catalog_service__descriptor;
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(service, "Commit");
    fuzz_seed_of_sample('g', 3 * (size_t)(method - service->methods),
                        proto_pack(memory, &request->base));
}

/* clang-format off */
#define RICH_SCHEMA                                                                                \
    "{'type':'struct','identifier-field-ids':[1],'fields':["                                       \
    "{'id':1,'name':'id','required':true,'type':'long'},"                                          \
    COLUMN(2, "d", "'decimal(9, 2)','initial-default':'1.50'") ","                                 \
    COLUMN(3, "t", "'timestamptz','write-default':'2026-01-02T03:04:05.000006+00:00'") ","         \
    COLUMN(4, "g", "'geography(srid:4326, spherical)'") ","                                        \
    COLUMN(5, "f", "'double','write-default':1.5") ","                                             \
    COLUMN(6, "l", "{'type':'list','element-id':7,'element':'uuid','element-required':true}") "]}"
#define SPEC "{'fields':[{'name':'p','transform':'bucket[8]','source-id':1,'field-id':1000}]}"
#define ORDER                                                                                      \
    "{'order-id':1,'fields':[{'transform':'hour','source-id':3,'direction':'asc',"                 \
    "'null-order':'nulls-last'}]}"

static const char *const bodies[] = {
    "{'schema':" RICH_SCHEMA ",'partition-spec':" SPEC ",'write-order':" ORDER ","
        "'location':'s3://b/n','properties':{'format-version':'3','a':'b'}}",
    "{'schema':" SCHEMA(ID_COLUMN) ",'view-version':" SAMPLE_VERSION ",'properties':{'a':'b'}}",
    "{'requirements':[{'type':'assert-view-uuid','uuid':'0b1f3c52-7d0e-4a47-9a43-5c2f6e8d1a90'}],"
        "'updates':[{'action':'add-schema','schema':" SCHEMA(COLUMN(2, "n", "'int'")) "},"
        "{'action':'add-view-version','view-version':" SAMPLE_VERSION "},"
        "{'action':'set-current-view-version','view-version-id':-1},"
        "{'action':'set-properties','updates':{'version.history.num-entries':'1'}},"
        "{'action':'remove-properties','removals':['a']},{'action':'set-location','location':'/v'},"
        "{'action':'upgrade-format-version','format-version':1}]}",
    "{'requirements':[{'type':'assert-ref-snapshot-id','ref':'main','snapshot-id':null},"
        "{'type':'assert-last-assigned-field-id','last-assigned-field-id':1},"
        "{'type':'assert-current-schema-id','current-schema-id':0},"
        "{'type':'assert-last-assigned-partition-id','last-assigned-partition-id':999},"
        "{'type':'assert-default-spec-id','default-spec-id':0},"
        "{'type':'assert-default-sort-order-id','default-sort-order-id':0}]}",
    "{'updates':[{'@type':'rename','newName':'n'},{'@type':'setProperty','property':'k','value':'v'},"
        "{'@type':'updateAliases','aliasesToAdd':['a'],'aliasesToRemove':['b']}]}",
};
static const char staged_create[] =
    "{'requirements':[{'type':'assert-create'}],'updates':["
    "{'action':'assign-uuid','uuid':'0b1f3c52-7d0e-4a47-9a43-5c2f6e8d1a90'},"
    "{'action':'upgrade-format-version','format-version':3},"
    "{'action':'add-schema','schema':" RICH_SCHEMA "},{'action':'set-current-schema','schema-id':-1},"
    "{'action':'add-spec','spec':" SPEC "},{'action':'set-default-spec','spec-id':-1},"
    "{'action':'add-sort-order','sort-order':" ORDER "},"
    "{'action':'set-default-sort-order','sort-order-id':-1},"
    "{'action':'set-location','location':'s3://b/n'}]}";
/* clang-format on */

void seed_commits(arena *memory) {
    text_list history = rig_long_history_updates();
    for (size_t i = 0; i < history.count; i++) {
        seed_body(memory, i, arena_printf(memory, "{'updates':[%s]}", history.items[i]));
        if (i % 3 == 0 && i + 2 < history.count) {
            seed_body(memory, i,
                      arena_printf(memory, "{'identifier':{},'updates':[%s]}",
                                   text_join(memory, (text_list){history.items + i, 3}, ",")));
        }
    }
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        seed_body(memory, 0, bodies[i]);
    }
    seed_body(memory, NO_TABLE, staged_create);
    seed_grpc_updates(memory);
}
