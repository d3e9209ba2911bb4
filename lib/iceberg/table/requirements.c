/* The messages are Java's, word for word: clients and conformance tests match on them. */
#include "lib/iceberg/table/state.h"

#define ASSERTS(name) API_TABLE_REQUIREMENT__REQUIREMENT_ASSERT_##name

bool table_requirements_create(ApiTableRequirement *const *requirements, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (requirements[i]->requirement_case == ASSERTS(CREATE)) {
            return true;
        }
    }
    return false;
}

static status check_id(const char *what, int32_t expected, int32_t actual) {
    REQUIRE(expected == actual, REQUIREMENT_FAILED,
            "Requirement failed: %s changed: expected id %d != %d", what, expected, actual);
    return OK;
}

static status check_uuid(const table_metadata *table, const char *expected) {
    uuid_text actual = uuid_format(table->id);
    REQUIRE(text_equal_ignoring_case(actual.text, expected), REQUIREMENT_FAILED,
            "Requirement failed: UUID does not match: expected %s != %s", actual.text, expected);
    return OK;
}

static status check_ref(const table_metadata *table, const ApiAssertRefSnapshotId *expected) {
    const ApiSnapshotRef *ref = table_ref(table, expected->ref);
    bool must_exist = expected->snapshot_case != API_ASSERT_REF_SNAPSHOT_ID__SNAPSHOT__NOT_SET;
    if (ref == NULL) {
        REQUIRE(!must_exist, REQUIREMENT_FAILED,
                "Requirement failed: branch or tag %s is missing, expected %" PRId64, expected->ref,
                expected->snapshot_id);
        return OK;
    }
    const char *type = ref->type == API_REF_TYPE__REF_TYPE_TAG ? "tag" : "branch";
    REQUIRE(must_exist, REQUIREMENT_FAILED, "Requirement failed: %s %s was created concurrently",
            type, ref->name);
    REQUIRE(ref->snapshot_id == expected->snapshot_id, REQUIREMENT_FAILED,
            "Requirement failed: %s %s has changed: expected id %" PRId64 " != %" PRId64, type,
            ref->name, expected->snapshot_id, ref->snapshot_id);
    return OK;
}

static status check(const table_metadata *table, const ApiTableRequirement *requirement) {
    const definition_set *definitions = table->definitions;
    switch (requirement->requirement_case) {
    case ASSERTS(CREATE):
        return FAIL(REQUIREMENT_FAILED, "Requirement failed: table already exists");
    case ASSERTS(TABLE_UUID):
        return check_uuid(table, requirement->assert_table_uuid);
    case ASSERTS(REF_SNAPSHOT_ID):
        return check_ref(table, requirement->assert_ref_snapshot_id);
    case ASSERTS(LAST_ASSIGNED_FIELD_ID):
        return check_id("last assigned field id", requirement->assert_last_assigned_field_id,
                        table->last_column_id);
    case ASSERTS(CURRENT_SCHEMA_ID):
        return check_id("current schema", requirement->assert_current_schema_id,
                        definitions[DEFINITION_SCHEMA].current_id);
    case ASSERTS(LAST_ASSIGNED_PARTITION_ID):
        return check_id("last assigned partition id",
                        requirement->assert_last_assigned_partition_id, table->last_partition_id);
    case ASSERTS(DEFAULT_SPEC_ID):
        return check_id("default partition spec", requirement->assert_default_spec_id,
                        definitions[DEFINITION_SPEC].current_id);
    case ASSERTS(DEFAULT_SORT_ORDER_ID):
        return check_id("default sort order", requirement->assert_default_sort_order_id,
                        definitions[DEFINITION_ORDER].current_id);
    default:
        return FAIL(INVALID_ARGUMENT, "A table requirement is empty, or of an unknown kind");
    }
}

status table_check_requirements(const table_metadata *base,
                                ApiTableRequirement *const *requirements, size_t count) {
    bool creates = table_requirements_create(requirements, count);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(!creates || requirements[i]->requirement_case == ASSERTS(CREATE), INVALID_ARGUMENT,
                "Invalid create requirements: assert-create must be the only one");
    }
    if (base == NULL) {
        REQUIRE(creates || count == 0, REQUIREMENT_FAILED,
                "Requirement failed: table does not exist");
        return OK;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(check(base, requirements[i]));
    }
    return OK;
}
