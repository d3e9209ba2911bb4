#include "lib/iceberg/view_json.h"

#include "lib/iceberg/schema.h"
#include "lib/iceberg/view_version.h"
#include "lib/proto/proto.h"

static status read_schema_member(arena *memory, const json_t *json, ApiSchema **out) {
    json_t *schema = NULL;
    TRY(json_required_object(json, "schema", &schema));
    return schema_from_json(memory, schema, out);
}

static status read_version_member(arena *memory, const json_t *json, ApiViewVersion **out) {
    json_t *version = NULL;
    TRY(json_required_object(json, "view-version", &version));
    return view_version_from_json(memory, version, out);
}

status view_definition_from_json(arena *memory, const json_t *request, ApiViewDefinition **out) {
    ApiViewDefinition *definition = PROTO_NEW(memory, ApiViewDefinition);
    properties settings = {0};
    TRY(read_schema_member(memory, request, &definition->schema));
    TRY(read_version_member(memory, request, &definition->version));
    TRY(json_optional_text(request, "location", &definition->location));
    TRY(json_optional_properties(memory, request, "properties", &settings));
    PROTO_SET_MAP(memory, definition, properties, settings);
    *out = definition;
    return OK;
}

static status read_assign_uuid(UNUSED arena *memory, const json_t *json, ApiViewUpdate *out) {
    return json_required_text(json, "uuid", &out->assign_uuid);
}

static status read_upgrade(UNUSED arena *memory, const json_t *json, ApiViewUpdate *out) {
    return json_required_int32(json, "format-version", &out->upgrade_format_version);
}

static status read_add_schema(arena *memory, const json_t *json, ApiViewUpdate *out) {
    return read_schema_member(memory, json, &out->add_schema);
}

static status read_set_location(UNUSED arena *memory, const json_t *json, ApiViewUpdate *out) {
    return json_required_text(json, "location", &out->set_location);
}

/* Old Java clients name two members differently from the protocol. */
static const char *member_name(const json_t *json, const char *name, const char *old_name) {
    return json_member(json, name) == NULL && json_member(json, old_name) != NULL ? old_name : name;
}

static status read_set_properties(arena *memory, const json_t *json, ApiViewUpdate *out) {
    properties changes = {0};
    TRY(json_required_properties(memory, json, member_name(json, "updates", "updated"), &changes));
    out->set_properties = PROTO_NEW(memory, ApiSetViewProperties);
    PROTO_SET_MAP(memory, out->set_properties, updates, changes);
    return OK;
}

static status read_remove_properties(arena *memory, const json_t *json, ApiViewUpdate *out) {
    text_list keys = {0};
    TRY(json_required_texts(memory, json, member_name(json, "removals", "removed"), &keys));
    out->remove_properties = PROTO_NEW(memory, ApiRemoveViewProperties);
    PROTO_SET_TEXTS(out->remove_properties, removals, keys);
    return OK;
}

static status read_add_version(arena *memory, const json_t *json, ApiViewUpdate *out) {
    return read_version_member(memory, json, &out->add_view_version);
}

static status read_set_current(UNUSED arena *memory, const json_t *json, ApiViewUpdate *out) {
    return json_required_int32(json, "view-version-id", &out->set_current_view_version);
}

static const struct {
    const char *action;
    ApiViewUpdate__UpdateCase kind;
    status (*read)(arena *memory, const json_t *json, ApiViewUpdate *out);
} ACTIONS[] = {
    {"assign-uuid", API_VIEW_UPDATE__UPDATE_ASSIGN_UUID, read_assign_uuid},
    {"upgrade-format-version", API_VIEW_UPDATE__UPDATE_UPGRADE_FORMAT_VERSION, read_upgrade},
    {"add-schema", API_VIEW_UPDATE__UPDATE_ADD_SCHEMA, read_add_schema},
    {"set-location", API_VIEW_UPDATE__UPDATE_SET_LOCATION, read_set_location},
    {"set-properties", API_VIEW_UPDATE__UPDATE_SET_PROPERTIES, read_set_properties},
    {"remove-properties", API_VIEW_UPDATE__UPDATE_REMOVE_PROPERTIES, read_remove_properties},
    {"add-view-version", API_VIEW_UPDATE__UPDATE_ADD_VIEW_VERSION, read_add_version},
    {"set-current-view-version", API_VIEW_UPDATE__UPDATE_SET_CURRENT_VIEW_VERSION,
     read_set_current},
};

status view_update_from_json(arena *memory, const json_t *update, ApiViewUpdate **out) {
    const char *action = NULL;
    TRY(json_required_text(update, "action", &action));
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (text_equal_ignoring_case(action, ACTIONS[i].action)) {
            *out = PROTO_NEW(memory, ApiViewUpdate);
            (*out)->update_case = ACTIONS[i].kind;
            return status_wrap(ACTIONS[i].read(memory, update, *out), "%s", ACTIONS[i].action);
        }
    }
    return FAIL(INVALID_ARGUMENT, "Unknown action for a view: %s", action);
}

status view_requirement_from_json(arena *memory, const json_t *requirement,
                                  ApiViewRequirement **out) {
    const char *type = NULL;
    TRY(json_required_text(requirement, "type", &type));
    REQUIRE(text_equal_ignoring_case(type, "assert-view-uuid"), INVALID_ARGUMENT,
            "Unknown requirement for a view: %s", type);
    *out = PROTO_NEW(memory, ApiViewRequirement);
    (*out)->requirement_case = API_VIEW_REQUIREMENT__REQUIREMENT_ASSERT_VIEW_UUID;
    return json_required_text(requirement, "uuid", &(*out)->assert_view_uuid);
}
