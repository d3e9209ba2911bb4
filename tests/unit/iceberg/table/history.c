#include "tests/unit/iceberg/table/rig.h"

#define SUMMARY(members) ",'summary':{'operation':'append'," members "}"
#define FILE_OF(id) "'snapshot-id':" #id ",'statistics-path':'s3://b/s','file-size-in-bytes':9"

/* clang-format off */
static const char *const commits[] = {
    "{'action':'add-snapshot','snapshot':{'snapshot-id':1,'timestamp-ms':-5,'manifests':['m']}}",
    APPEND(2, 0),
    "{'action':'upgrade-format-version','format-version':2}",
    ADD_SNAPSHOT(9223372036854775807, 1, ",'parent-snapshot-id':2,'schema-id':0"
                 SUMMARY("'added-records':'10','total-records':'10','k':'\\u0001\\'\\\\é'")) ","
        SET_REF("main", "branch", 9223372036854775807),
    ADD_SNAPSHOT(-9223372036854775808, 7, ",'parent-snapshot-id':404,'later':[{}]"
                 SUMMARY("'added-records':'007','total-records':'-9223372036854775808'")) ","
        SET_REF("тег", "tag", -9223372036854775808),
    "{'action':'add-schema','schema':" SCHEMA(ID_COLUMN "," COLUMN(2, "at", "'timestamp'") ","
        COLUMN(3, "m", "{'type':'map','key-id':4,'key':'string','value-id':5,"
                       "'value-required':true,'value':" SCHEMA(COLUMN(6, "x", "'fixed[2]'")) "}"))
        "},{'action':'set-current-schema','schema-id':-1}",
    "{'action':'add-schema','schema':" SCHEMA(COLUMN(2, "when", "'timestamp'") ","
        COLUMN(1, "id", "'long','write-default':-1,'doc':'key'")) "}",
    "{'action':'add-spec','spec':{'fields':[{'name':'d','transform':'day','source-id':2}]}},"
        "{'action':'set-default-spec','spec-id':-1}",
    "{'action':'add-sort-order','sort-order':{'fields':[{'transform':'bucket[4]','source-id':1,"
        "'direction':'desc','null-order':'nulls-first'}]}},"
        "{'action':'set-default-sort-order','sort-order-id':-1}",
    "{'action':'remove-schemas','schema-ids':[0]},{'action':'remove-partition-specs','spec-ids':[0]}",
    "{'action':'set-properties','updates':{'':'','write.metadata.previous-versions-max':'3'}}",
    "{'action':'remove-properties','removals':['write.parquet.compression-codec']}",
    "{'action':'set-statistics','statistics':{" FILE_OF(1) ",'file-footer-size-in-bytes':1,"
        "'blob-metadata':[{'type':'t','snapshot-id':1,'sequence-number':0,'fields':[1]}]}},"
        "{'action':'set-partition-statistics','partition-statistics':{" FILE_OF(1) "}}",
    "{'action':'remove-statistics','snapshot-id':1},"
        "{'action':'remove-partition-statistics','snapshot-id':1},"
        "{'action':'set-partition-statistics','partition-statistics':{" FILE_OF(2) "}}",
    "{'action':'set-location','location':'s3://b/moved/'}",
    "{'action':'upgrade-format-version','format-version':3}",
    "{'action':'add-encryption-key','encryption-key':{'key-id':'k','encrypted-key-metadata':'AA=='}}",
    ADD_SNAPSHOT(3, 8, ",'first-row-id':0,'added-rows':20,'key-id':'k'") ","
        SET_REF("main", "branch", 3),
    "{'action':'remove-encryption-key','key-id':'k'}",
    "{'action':'set-snapshot-ref','ref-name':'main','type':'branch','snapshot-id':2,"
        "'min-snapshots-to-keep':2,'max-snapshot-age-ms':5}",
    "{'action':'remove-snapshots','snapshot-ids':[1,9223372036854775807]}",
    "{'action':'remove-snapshot-ref','ref-name':'тег'}",
};
/* clang-format on */

text_list rig_long_history_updates(void) {
    return (text_list){(const char **)commits, COUNT_OF(commits)};
}

rig rig_with_long_history(arena *memory, void (*after)(const rig *)) {
    rig self = rig_of_format(memory, 1);
    for (size_t i = 0; i < COUNT_OF(commits); i++) {
        CHECK_OK(rig_commit(&self, commits[i]));
        CHECK(self.plan.delta != NULL);
        if (after != NULL) {
            after(&self);
        }
    }
    return self;
}
