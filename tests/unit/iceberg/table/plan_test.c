#include "tests/unit/iceberg/table/rig.h"

#define LOGGED(time, id) "{'timestamp-ms':" #time ",'snapshot-id':" #id "}"
#define REPLACE_SCHEMA(columns)                \
    "{'action':'add-schema','schema':" SCHEMA( \
        columns) "},"                          \
                 "{'action':'set-current-schema','schema-id':-1}"
#define REPLACE_SPEC(fields)                                \
    "{'action':'add-spec','spec':{'fields':[" fields "]}}," \
    "{'action':'set-default-spec','spec-id':-1}"
#define REMOVE_SCHEMA(id) "{'action':'remove-schemas','schema-ids':[" #id "]}"
#define BUCKETS "{'name':'b','transform':'bucket[2]','source-id':1}"

TEST(every_update_is_planned_replayed_and_restored_alike) {
    rig self = rig_with_long_history(memory, NULL);
    CHECK_TEXT(rig_member(&self, "format-version"), "3");
    CHECK_TEXT(rig_member(&self, "location"), "'s3://b/moved'");
    CHECK_TEXT(rig_member(&self, "last-sequence-number"), "8");
    CHECK_TEXT(rig_member(&self, "next-row-id"), "20");
    CHECK_TEXT(rig_member(&self, "last-column-id"), "6");
    CHECK_TEXT(rig_member(&self, "partition-specs"),
               "[{'spec-id':1,'fields':[{'name':'d','transform':'day','source-id':2,"
               "'field-id':1000}]}]");
    CHECK_TEXT(rig_member(&self, "snapshot-log"), "[" LOGGED(999000, 3) "," LOGGED(1000020, 2) "]");
    CHECK_TEXT(rig_member(&self, "statistics"), "[]");
    CHECK_TEXT(rig_member(&self, "encryption-keys"), "absent");
}

TEST(inline_lists_are_replayed_and_restored_alike_in_every_format) {
    for (int format = 1; format <= 3; format++) {
        rig self = rig_of_format(memory, format);
        for (int i = 0; i < 4; i++) {
            rig_append_manifest(&self, arena_printf(memory, "s3://b/t/metadata/m%d.avro", i));
        }
        table_inline_list_set lists = table_inline_lists(memory, self.table, 0);
        CHECK_INT(lists.count, 4);
        CHECK_INT(lists.items[3].manifest_count, 4);
        CHECK_TEXT(rig_member(&self, "next-row-id"), format == 3 ? "200" : "absent");

        self.context.lists_written_through = lists.items[1].serial;
        rig_append_manifest(&self, "s3://elsewhere/m.avro");
        CHECK_INT(table_inline_lists(memory, self.table, 0).count, 3);
    }
}

TEST(create_numbers_each_level_before_the_next) {
    rig self = rig_create(
        memory, "{'schema':" SCHEMA(COLUMN(9, "s", SCHEMA(COLUMN(0, "x", "'int'"))) "," COLUMN(
                    5, "y", "'int'")) ",'partition-spec':{'fields':[{'name':'p','transform':"
                                      "'identity','source-id':0,'field-id':7}]},"
                                      "'properties':{'uuid':'dropped'}}");
    CHECK(strstr(rig_member(&self, "schemas"),
                 COLUMN(1, "s", SCHEMA(COLUMN(3, "x", "'int'"))) "," COLUMN(2, "y", "'int'")));
    CHECK(strstr(rig_member(&self, "partition-specs"), "'source-id':3,'field-id':1000"));
    CHECK_TEXT(rig_member(&self, "properties"), "{'write.parquet.compression-codec':'zstd'}");
}

TEST(only_format_3_writes_null_for_no_snapshot_and_only_format_1_a_lone_schema) {
    for (int format = 1; format <= 3; format++) {
        rig self = rig_of_format(memory, format);
        CHECK_TEXT(rig_member(&self, "current-snapshot-id"), format == 3 ? "null" : "-1");
        CHECK_TEXT(rig_member(&self, "partition-spec"), format == 1 ? "[]" : "absent");
        CHECK_INT(text_equal(rig_member(&self, "schema"), "absent"), format > 1);
    }
}

TEST(updates_without_effect_give_the_base_and_no_delta) {
    rig self = rig_of_format(memory, 2);
    CHECK_OK(rig_commit(&self, APPEND(1, 1)));
    CHECK_OK(rig_commit(&self, SET_REF("main", "branch", 1) "," REPLACE_SCHEMA(ID_COLUMN)));
    CHECK(self.table == self.base && self.plan.delta == NULL);
}

TEST(the_snapshot_log_skips_what_no_reader_saw_and_has_no_gap) {
    rig self = rig_of_format(memory, 2);
    CHECK_OK(rig_commit(&self, APPEND(1, 1) "," APPEND(2, 2)));
    CHECK_TEXT(rig_member(&self, "snapshot-log"), "[" LOGGED(999000, 2) "]");
    CHECK_OK(rig_commit(&self, SET_REF("main", "branch", 1)));
    CHECK_OK(rig_commit(&self, APPEND(3, 3)));
    CHECK_OK(rig_commit(&self, "{'action':'remove-snapshots','snapshot-ids':[1,404]}"));
    CHECK_TEXT(rig_member(&self, "snapshot-log"), "[" LOGGED(999000, 3) "]");
}

TEST(time_never_goes_back_with_the_clock) {
    rig self = rig_of_format(memory, 2);
    self.context.now_ms = 5;
    CHECK_OK(rig_commit(&self, APPEND(1, 1)));
    CHECK_TEXT(rig_member(&self, "last-updated-ms"), "1000000");
}

TEST(stale_numbers_are_conflicts_and_other_faults_are_not) {
    rig self = rig_of_format(memory, 2);
    CHECK_OK(rig_commit(&self, APPEND(1, 5)));
    CHECK_FAILS(rig_commit(&self, ADD_SNAPSHOT(2, 5, ",'parent-snapshot-id':1")),
                REQUIREMENT_FAILED, "sequence number 5");
    CHECK_FAILS(rig_commit(&self, APPEND(1, 6)), INVALID_ARGUMENT, "already exists");
    CHECK_OK(rig_commit(&self, APPEND(2, 3)));
    CHECK_TEXT(rig_member(&self, "last-sequence-number"), "5");
}

/* Java binds every spec to the current schema, and couldn't load the table. */
TEST(a_column_cannot_take_a_type_that_a_retired_spec_cannot_transform) {
    rig self = rig_of_format(memory, 2);
    CHECK_OK(rig_commit(&self, REPLACE_SPEC(BUCKETS)));
    CHECK_OK(rig_commit(&self, REPLACE_SPEC("")));
    CHECK_FAILS(rig_commit(&self, REPLACE_SCHEMA(COLUMN(1, "id", "'double'"))), INVALID_ARGUMENT,
                "Partition spec 1: Invalid source type double for transform: bucket[2]");
    CHECK_OK(rig_commit(&self, REPLACE_SCHEMA(COLUMN(2, "other", "'double'"))));
}

TEST(a_schema_is_gone_for_the_rest_of_the_commit_that_removes_it) {
    rig self = rig_of_format(memory, 2);
    CHECK_OK(rig_commit(&self, "{'action':'add-schema','schema':" SCHEMA("") "}"));
    CHECK_FAILS(
        rig_commit(&self, REMOVE_SCHEMA(1) ",{'action':'set-current-schema','schema-id':1}"),
        INVALID_ARGUMENT, "unknown schema: 1");
    CHECK_OK(rig_commit(&self, REMOVE_SCHEMA(1) "," REPLACE_SCHEMA(COLUMN(2, "new", "'int'"))));
    CHECK_TEXT(rig_member(&self, "current-schema-id"), "1");
    CHECK(
        strstr(rig_member(&self, "schemas"), "'schema-id':1,'fields':[" COLUMN(2, "new", "'int'")));
}
