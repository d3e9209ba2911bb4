#include "services/catalog/console/data.h"

#include "lib/iceberg/view.h"
#include "lib/proto/proto.h"
#include "lib/proto/to_json.h"
#include "services/catalog/core/governance.h"

#define TYPE(name) API_OBJECT_TYPE__OBJECT_TYPE_##name

/* As in Iceberg REST. No name holds a control character. */
enum { PATH_SEPARATOR = 0x1F };
enum { LIMIT_DEFAULT = 100 };

typedef struct {
    const char *metalake;
    const char *catalog_name;
    const char *catalog; /* `METALAKE.CATALOG` */
    text_list path;
    ApiIdentifier *member; /* What the path would name in a namespace. */
} place;

static void put(const question *self, const char *name, json_t *value) {
    ASSERT(json_object_set_new(self->reply, name, value) == 0);
}

static const char *parameter(const question *self, const char *name) {
    const char *value = properties_get(self->query, name);
    return value == NULL ? "" : value;
}

static status read_place(const question *self, place *out) {
    arena *memory = self->core.memory;
    *out = (place){parameter(self, "metalake"), parameter(self, "catalog"),
                   .path = text_split(memory, parameter(self, "path"), PATH_SEPARATOR),
                   .member = PROTO_NEW(memory, ApiIdentifier)};
    REQUIRE(!text_is_empty(out->metalake) && !text_is_empty(out->catalog_name), INVALID_ARGUMENT,
            "give both `metalake` and `catalog`");
    out->catalog = TEXT_CONCAT(memory, out->metalake, ".", out->catalog_name);
    if (out->path.count > 0) {
        out->member->namespace_ = out->path.items;
        out->member->n_namespace_ = out->path.count - 1;
        out->member->name = out->path.items[out->path.count - 1];
    }
    return OK;
}

static status read_limit(const question *self, page_request *out) {
    const char *given = properties_get(self->query, "limit");
    int64_t limit = LIMIT_DEFAULT;
    REQUIRE(given == NULL || (text_to_int64(given, &limit) && limit > 0), INVALID_ARGUMENT,
            "`limit` must be a positive number, not `%s`", given);
    *out = (page_request){.size = (size_t)limit};
    return OK;
}

status answer_caller(question *self) {
    ApiGetCallerResponse caller = API_GET_CALLER_RESPONSE__INIT;
    TRY(caller_get(self->core, PROTO_NEW(self->core.memory, ApiGetCallerRequest), &caller));
    json_object_update_new(self->reply, proto_to_json(&caller.base));
    put(self, "authenticates", json_boolean(exposure_of_process()->authenticates));
    return OK;
}

static void put_names(const question *self, const char *type, name_page found) {
    put(self, type,
        json_pack("{so sb}", "names", json_from_texts(found.names), "has_more",
                  !text_is_empty(found.next_token)));
}

status answer_children(question *self) {
    place at;
    page_request page;
    TRY(read_place(self, &at));
    TRY(read_limit(self, &page));
    ApiListNamespacesResponse nested = API_LIST_NAMESPACES_RESPONSE__INIT;
    TRY(namespace_list(self->core, at.catalog, at.path, page, &nested));
    name_page found = {.next_token = nested.next_page_token};
    for (size_t i = 0; i < nested.n_namespaces; i++) {
        ARENA_PUSH(self->core.memory, found.names.items, found.names.count,
                   nested.namespaces[i]->levels[at.path.count]);
    }
    put_names(self, "namespace", found);
    if (at.path.count == 0) {
        return OK;
    }
    TRY(relation_list(self->core, at.catalog, RELATION_TABLE, at.path, page, &found));
    put_names(self, "table", found);
    TRY(relation_list(self->core, at.catalog, RELATION_VIEW, at.path, page, &found));
    put_names(self, "view", found);
    TRY(fileset_list(self->core, at.catalog, at.path, page, &found));
    put_names(self, "fileset", found);
    TRY(model_list(self->core, at.catalog, at.path, page, &found));
    put_names(self, "model", found);
    return OK;
}

static status describe_catalog(question *self, place at) {
    ApiCatalog *found = NULL;
    TRY(catalog_get(self->core, at.catalog, &found));
    json_object_update_new(self->reply, proto_to_json(&found->base));
    return OK;
}

static status describe_namespace(question *self, place at) {
    ApiNamespace *found = NULL;
    TRY(namespace_get(self->core, at.catalog, at.path, &found));
    json_object_update_new(self->reply, proto_to_json(&found->base));
    return OK;
}

/* Unlike an engine's load, it has no derived file written and no credential vended. */
static status load(question *self, place at, relation_kind kind, loaded_relation *out) {
    TRY(relation_load(self->core, at.catalog, kind, at.member, (reply_needs){.metadata = true},
                      out));
    put(self, "metadata_location", json_string(out->metadata_location));
    put(self, "audit", proto_to_json(&out->audit->base));
    return OK;
}

static status describe_table(question *self, place at) {
    loaded_relation loaded;
    TRY(load(self, at, RELATION_TABLE, &loaded));
    self->metadata = table_json(self->core, self->core.memory, loaded.table);
    put(self, "storage", json_from_properties(loaded.access.config));
    return OK;
}

static status describe_view(question *self, place at) {
    loaded_relation loaded;
    TRY(load(self, at, RELATION_VIEW, &loaded));
    buffer json = {0};
    view_metadata_render(loaded.view, &json);
    self->metadata = arena_adopt(self->core.memory, &json);
    return OK;
}

static status describe_fileset(question *self, place at) {
    ApiFileset *found = NULL;
    TRY(fileset_get(self->core, at.catalog, at.member, &found));
    json_object_update_new(self->reply, proto_to_json(&found->base));
    return OK;
}

static status describe_model(question *self, place at) {
    ApiModel *found = NULL;
    ApiListModelVersionsResponse versions = API_LIST_MODEL_VERSIONS_RESPONSE__INIT;
    TRY(model_get(self->core, at.catalog, at.member, &found));
    TRY(model_version_list(self->core, at.catalog, at.member, (page_request){0}, &versions));
    json_object_update_new(self->reply, proto_to_json(&found->base));
    json_object_update_new(self->reply, proto_to_json(&versions.base));
    return OK;
}

static status describe_governance(const question *self, place at, ApiObjectType type) {
    ApiGetGovernanceRequest in = API_GET_GOVERNANCE_REQUEST__INIT;
    in.metalake = at.metalake;
    in.object = PROTO_NEW(self->core.memory, ApiObjectName);
    in.object->type = type;
    in.object->catalog = at.catalog_name;
    PROTO_SET_TEXTS(in.object, path, at.path);
    ApiGetGovernanceResponse rules = API_GET_GOVERNANCE_RESPONSE__INIT;
    TRY(governance_get(self->core, &in, &rules));
    put(self, "governance", proto_to_json(&rules.base));
    return OK;
}

status answer_object(question *self) {
    static const struct {
        const char *word;
        ApiObjectType type;
        status (*describe)(question *self, place at);
    } kinds[] = {
        {"catalog", TYPE(CATALOG), describe_catalog},
        {"namespace", TYPE(NAMESPACE), describe_namespace},
        {"table", TYPE(TABLE), describe_table},
        {"view", TYPE(VIEW), describe_view},
        {"fileset", TYPE(FILESET), describe_fileset},
        {"model", TYPE(MODEL), describe_model},
    };
    place at;
    TRY(read_place(self, &at));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_equal(kinds[i].word, parameter(self, "type"))) {
            TRY(kinds[i].describe(self, at));
            return describe_governance(self, at, kinds[i].type);
        }
    }
    return FAIL(INVALID_ARGUMENT, "`%s` is not a type of object", parameter(self, "type"));
}

status answer_events(question *self) {
    place at;
    page_request page;
    TRY(read_place(self, &at));
    TRY(read_limit(self, &page));
    ApiListEventsResponse found = API_LIST_EVENTS_RESPONSE__INIT;
    TRY(catalog_list_events(self->core, at.catalog, at.path, page, &found));
    json_object_update_new(self->reply, proto_to_json(&found.base));
    return OK;
}

status answer_root(question *self) {
    place at;
    root_usage used;
    TRY(read_place(self, &at));
    TRY(catalog_root_usage(self->core, at.catalog, &used));
    put(self, "generation", json_integer((json_int_t)used.generation));
    put(self, "checkpoint_bytes", json_integer((json_int_t)used.checkpoint_bytes));
    put(self, "log_bytes", json_integer((json_int_t)used.log_bytes));
    put(self, "log_bytes_max", json_integer((json_int_t)used.log_bytes_max));
    put(self, "log_frames", json_integer((json_int_t)used.log_frames));
    put(self, "log_frames_max", json_integer((json_int_t)used.log_frames_max));
    put(self, "segment_count", json_integer((json_int_t)used.segment_count));
    put(self, "segment_bytes", json_integer((json_int_t)used.segment_bytes));
    return OK;
}
