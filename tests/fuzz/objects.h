/* Tables and views to start from, and what must hold of any that a parser lets through. */
#pragma once

#include "lib/iceberg/view.h"
#include "tests/unit/iceberg/table/rig.h"

/* clang-format off */
#define SAMPLE_VERSION \
    "{'version-id':7,'timestamp-ms':5,'schema-id':0,'summary':{'k':'v'},'default-catalog':'c'," \
    "'default-namespace':['n'],'representations':[{'type':'sql','sql':'q','dialect':'spark'}," \
    "{'type':'other','x':[1]}]}"
#define SAMPLE_VIEW \
    "{'view-uuid':'0b1f3c52-7d0e-4a47-9a43-5c2f6e8d1a90','format-version':1,'location':'s3://b/v'," \
    "'properties':{'version.history.num-entries':'2'},'schemas':[{'type':'struct','schema-id':0," \
    "'fields':[" ID_COLUMN "]}],'current-version-id':7,'versions':[" SAMPLE_VERSION "]," \
    "'version-log':[{'timestamp-ms':4,'version-id':7}],'extra':{}}"
/* clang-format on */

/* The commits of a history that has every kind of update. The index wraps around. */
size_t sample_commit_count(void);
const rig *sample_commit(size_t index);
const ApiViewMetadata *sample_view(void);

/* Does all that a catalog does with a table that it holds. Its JSON must be JSON. */
void use_table(arena *memory, const table_metadata *table);
/* Besides, it must come back the same from its JSON. */
void check_table_file(arena *memory, const table_metadata *table);
/* And from storage. */
void check_table(arena *memory, const table_metadata *table);
void check_view(arena *memory, const ApiViewMetadata *view);
