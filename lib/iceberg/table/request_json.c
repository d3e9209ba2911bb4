#include "lib/iceberg/table/partitioning.h"
#include "lib/iceberg/table/parts.h"
#include "lib/iceberg/table_json.h"
#include "lib/proto/proto.h"

status table_definition_from_json(arena *memory, const json_t *create_request,
                                  ApiTableDefinition **out) {
    ApiTableDefinition given = API_TABLE_DEFINITION__INIT;
    json_t *schema = NULL;
    json_t *spec = NULL;
    json_t *order = NULL;
    properties values = {0};
    TRY(json_required_object(create_request, "schema", &schema));
    TRY(json_optional_object(create_request, "partition-spec", &spec));
    TRY(json_optional_object(create_request, "write-order", &order));
    TRY(json_optional_text(create_request, "location", &given.location));
    TRY(json_optional_properties(memory, create_request, "properties", &values));
    PROTO_SET_MAP(memory, &given, properties, values);
    TRY(schema_from_json(memory, schema, &given.schema));
    if (spec != NULL) {
        TRY(status_wrap(spec_from_json(memory, spec, &given.partition_spec), "partition-spec"));
    }
    if (order != NULL) {
        TRY(status_wrap(order_from_json(memory, order, &given.sort_order), "write-order"));
    }
    /* Spark numbers columns from 0, which in a message could be taken for "unnumbered". */
    return definition_with_fresh_ids(memory, &given, given.schema, out);
}

/* Reads the member `name` of an update or requirement into the field of the message's oneof. */
typedef status value_reader(arena *memory, const json_t *json, const char *name, void *field);

static status read_text(UNUSED arena *memory, const json_t *json, const char *name, void *field) {
    return json_required_text(json, name, field);
}

static status read_int32(UNUSED arena *memory, const json_t *json, const char *name, void *field) {
    return json_required_int32(json, name, field);
}

static status read_int64(UNUSED arena *memory, const json_t *json, const char *name, void *field) {
    return json_required_int64(json, name, field);
}

#define DEFINE_OBJECT_READER(part)                                                                \
    static status read_##part(arena *memory, const json_t *json, const char *name, void *field) { \
        json_t *object = NULL;                                                                    \
        TRY(json_required_object(json, name, &object));                                           \
        return part##_from_json(memory, object, field);                                           \
    }
DEFINE_OBJECT_READER(schema)
DEFINE_OBJECT_READER(spec)
DEFINE_OBJECT_READER(order)
DEFINE_OBJECT_READER(snapshot)
DEFINE_OBJECT_READER(statistics)
DEFINE_OBJECT_READER(partition_statistics)
DEFINE_OBJECT_READER(key)

static status read_ref(arena *memory, const json_t *json, const char *name, void *field) {
    const char *ref_name = NULL;
    TRY(json_required_text(json, name, &ref_name));
    return ref_from_json(memory, ref_name, json, field);
}

static status read_snapshot_ids(arena *memory, const json_t *json, const char *name, void *field) {
    ApiRemoveSnapshots *ids = *(void **)field = PROTO_NEW(memory, ApiRemoveSnapshots);
    return json_required_int64s(memory, json, name, &ids->snapshot_ids, &ids->n_snapshot_ids);
}

static status read_spec_ids(arena *memory, const json_t *json, const char *name, void *field) {
    ApiRemovePartitionSpecs *ids = *(void **)field = PROTO_NEW(memory, ApiRemovePartitionSpecs);
    return json_required_int32s(memory, json, name, &ids->spec_ids, &ids->n_spec_ids);
}

static status read_schema_ids(arena *memory, const json_t *json, const char *name, void *field) {
    ApiRemoveSchemas *ids = *(void **)field = PROTO_NEW(memory, ApiRemoveSchemas);
    return json_required_int32s(memory, json, name, &ids->schema_ids, &ids->n_schema_ids);
}

/* Old Java clients spell two members differently. */
static const char *either_name(const json_t *json, const char *name, const char *old_name) {
    return json_member(json, name) == NULL && json_member(json, old_name) != NULL ? old_name : name;
}

static status read_updates(arena *memory, const json_t *json, const char *name, void *field) {
    ApiSetTableProperties *set = *(void **)field = PROTO_NEW(memory, ApiSetTableProperties);
    properties values = {0};
    TRY(json_required_properties(memory, json, either_name(json, name, "updated"), &values));
    PROTO_SET_MAP(memory, set, updates, values);
    return OK;
}

static status read_removals(arena *memory, const json_t *json, const char *name, void *field) {
    ApiRemoveTableProperties *remove = *(void **)field =
        PROTO_NEW(memory, ApiRemoveTableProperties);
    text_list keys = {0};
    TRY(json_required_texts(memory, json, either_name(json, name, "removed"), &keys));
    PROTO_SET_TEXTS(remove, removals, keys);
    return OK;
}

static status read_create(arena *memory, UNUSED const json_t *json, UNUSED const char *name,
                          void *field) {
    *(void **)field = PROTO_NEW(memory, ApiAssertCreate);
    return OK;
}

static status read_ref_assertion(arena *memory, const json_t *json, const char *name, void *field) {
    ApiAssertRefSnapshotId *assertion = *(void **)field = PROTO_NEW(memory, ApiAssertRefSnapshotId);
    if (json_member(json, "snapshot-id") != NULL) {
        assertion->snapshot_case = API_ASSERT_REF_SNAPSHOT_ID__SNAPSHOT_SNAPSHOT_ID;
        TRY(json_required_int64(json, "snapshot-id", &assertion->snapshot_id));
    }
    return json_required_text(json, name, &assertion->ref);
}

typedef struct {
    const char *name;
    int oneof_case;
    const char *member;
    value_reader *read;
} request_kind;

#define UPDATE(name) API_TABLE_UPDATE__UPDATE_##name
static const request_kind updates[] = {
    {"assign-uuid", UPDATE(ASSIGN_UUID), "uuid", read_text},
    {"upgrade-format-version", UPDATE(UPGRADE_FORMAT_VERSION), "format-version", read_int32},
    {"add-schema", UPDATE(ADD_SCHEMA), "schema", read_schema},
    {"set-current-schema", UPDATE(SET_CURRENT_SCHEMA), "schema-id", read_int32},
    {"add-spec", UPDATE(ADD_SPEC), "spec", read_spec},
    {"set-default-spec", UPDATE(SET_DEFAULT_SPEC), "spec-id", read_int32},
    {"add-sort-order", UPDATE(ADD_SORT_ORDER), "sort-order", read_order},
    {"set-default-sort-order", UPDATE(SET_DEFAULT_SORT_ORDER), "sort-order-id", read_int32},
    {"add-snapshot", UPDATE(ADD_SNAPSHOT), "snapshot", read_snapshot},
    {"set-snapshot-ref", UPDATE(SET_SNAPSHOT_REF), "ref-name", read_ref},
    {"remove-snapshots", UPDATE(REMOVE_SNAPSHOTS), "snapshot-ids", read_snapshot_ids},
    {"remove-snapshot-ref", UPDATE(REMOVE_SNAPSHOT_REF), "ref-name", read_text},
    {"set-location", UPDATE(SET_LOCATION), "location", read_text},
    {"set-properties", UPDATE(SET_PROPERTIES), "updates", read_updates},
    {"remove-properties", UPDATE(REMOVE_PROPERTIES), "removals", read_removals},
    {"set-statistics", UPDATE(SET_STATISTICS), "statistics", read_statistics},
    {"remove-statistics", UPDATE(REMOVE_STATISTICS), "snapshot-id", read_int64},
    {"set-partition-statistics", UPDATE(SET_PARTITION_STATISTICS), "partition-statistics",
     read_partition_statistics},
    {"remove-partition-statistics", UPDATE(REMOVE_PARTITION_STATISTICS), "snapshot-id", read_int64},
    {"remove-partition-specs", UPDATE(REMOVE_PARTITION_SPECS), "spec-ids", read_spec_ids},
    {"remove-schemas", UPDATE(REMOVE_SCHEMAS), "schema-ids", read_schema_ids},
    {"add-encryption-key", UPDATE(ADD_ENCRYPTION_KEY), "encryption-key", read_key},
    {"remove-encryption-key", UPDATE(REMOVE_ENCRYPTION_KEY), "key-id", read_text},
    {0},
};

#define ASSERTS(name) API_TABLE_REQUIREMENT__REQUIREMENT_ASSERT_##name
static const request_kind requirements[] = {
    {"assert-create", ASSERTS(CREATE), NULL, read_create},
    {"assert-table-uuid", ASSERTS(TABLE_UUID), "uuid", read_text},
    {"assert-ref-snapshot-id", ASSERTS(REF_SNAPSHOT_ID), "ref", read_ref_assertion},
    {"assert-last-assigned-field-id", ASSERTS(LAST_ASSIGNED_FIELD_ID), "last-assigned-field-id",
     read_int32},
    {"assert-current-schema-id", ASSERTS(CURRENT_SCHEMA_ID), "current-schema-id", read_int32},
    {"assert-last-assigned-partition-id", ASSERTS(LAST_ASSIGNED_PARTITION_ID),
     "last-assigned-partition-id", read_int32},
    {"assert-default-spec-id", ASSERTS(DEFAULT_SPEC_ID), "default-spec-id", read_int32},
    {"assert-default-sort-order-id", ASSERTS(DEFAULT_SORT_ORDER_ID), "default-sort-order-id",
     read_int32},
    {0},
};

/* Fills in a message that is one oneof, whose case the member `tag` names. */
static status read_oneof(arena *memory, const json_t *json, const char *tag,
                         const request_kind *kinds, const char *noun, ProtobufCMessage *message) {
    const char *name = NULL;
    TRY(status_wrap(json_required_text(json, tag, &name), "Cannot parse table %s", noun));
    while (kinds->name != NULL && !text_equal_ignoring_case(kinds->name, name)) {
        kinds++;
    }
    REQUIRE(kinds->name != NULL, INVALID_ARGUMENT, "Unknown table %s: %s", noun, name);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(message->descriptor, (unsigned)kinds->oneof_case);
    *(uint32_t *)((char *)message + field->quantifier_offset) = field->id;
    return status_wrap(kinds->read(memory, json, kinds->member, (char *)message + field->offset),
                       "Invalid %s", kinds->name);
}

status table_update_from_json(arena *memory, const json_t *update, ApiTableUpdate **out) {
    *out = PROTO_NEW(memory, ApiTableUpdate);
    return read_oneof(memory, update, "action", updates, "update", &(*out)->base);
}

status table_requirement_from_json(arena *memory, const json_t *requirement,
                                   ApiTableRequirement **out) {
    *out = PROTO_NEW(memory, ApiTableRequirement);
    return read_oneof(memory, requirement, "type", requirements, "requirement", &(*out)->base);
}
