/* A table whose every commit is checked to come out the same planned, replayed and restored.
 * JSON here is written with ' for ". */
#pragma once

#include "lib/iceberg/table.h"
#include "lib/iceberg/table_json.h"
#include "lib/proto/proto.h"
#include "tests/unit/harness.h"

#define COLUMN(id, name, type) "{'id':" #id ",'name':'" name "','required':false,'type':" type "}"
#define SCHEMA(columns) "{'type':'struct','fields':[" columns "]}"
#define ID_COLUMN COLUMN(1, "id", "'long'")
#define ADD_SNAPSHOT(id, sequence, more)                                                      \
    "{'action':'add-snapshot','snapshot':{'snapshot-id':" #id ",'sequence-number':" #sequence \
    ",'timestamp-ms':999000,'manifest-list':'s3://b/t/metadata/snap-" #id ".avro'" more "}}"
#define SET_REF(name, type, id) \
    "{'action':'set-snapshot-ref','ref-name':'" name "','type':'" type "','snapshot-id':" #id "}"
#define APPEND(id, sequence) ADD_SNAPSHOT(id, sequence, "") "," SET_REF("main", "branch", id)

typedef struct {
    arena *memory;
    const table_metadata *table;
    table_context context; /* Of the latest commit. Its time starts at 1,000,000. */
    const table_metadata *base;
    table_plan plan;
} rig;

rig rig_of_table(arena *memory, const table_metadata *table);
/* From a CreateTableRequest. */
rig rig_create(arena *memory, const char *request);
/* With the one column `id`. */
rig rig_of_format(arena *memory, int format_version);
/* `updates` is a JSON array without its brackets. A failure leaves the table as it was. */
MUST_USE status rig_commit(rig *self, const char *updates);
MUST_USE status rig_apply(rig *self, ApiTableUpdate *const *updates, size_t count);
/* Appends one manifest with an inline list, as a gRPC writer does. */
void rig_append_manifest(rig *self, const char *path);
ApiTableUpdate *rig_manifest_update(arena *memory, const char *path);
/* Commits updates of every kind to a table of format 1, calling `after`, if any, after each commit.
 */
rig rig_with_long_history(arena *memory, void (*after)(const rig *));
/* Those commits, as rig_commit takes them. */
text_list rig_long_history_updates(void);

/* What follows each commit. */
void rig_check_every_route(const rig *self);

const char *render(arena *memory, const table_metadata *table);
/* A top-level member of the table's JSON, with ' for ". */
const char *rig_member(const rig *self, const char *name);
