/* A version of a table or a view. */
#pragma once

#include "lib/iceberg/table.h"
#include "protos/growler/format/v1/journal.pb-c.h"

/* A shared block (memory.h). */
typedef struct {
    const table_metadata *metadata; /* NULL for a pointer, whose file is the truth. */
    bool files_deferred;            /* Its committer left the derived files for later. */
    char metadata_location[];       /* Different for every version. */
} relation;

/* The relation is held by the arena. */
const relation *relation_make(arena *memory, const char *metadata_location,
                              const table_metadata *metadata, bool files_deferred);

/* What a stored version makes of `previous`, which is NULL for a new entry. */
MUST_USE status relation_replay(arena *memory, const relation *previous,
                                const StoredRelationVersion *version, const relation **out);

/* A stored version's metadata.json, which is known without the table's metadata. The previous
 * version's file is NULL unless that version is inline. */
MUST_USE status relation_file_of(arena *memory, const char *inline_base_file,
                                 const StoredRelationVersion *version, const char **out);

/* The version that follows an inline one. `file_uuid` is the one in the name of `file`. */
StoredRelationVersion *relation_store_delta(arena *memory, const relation *base,
                                            StoredMetadataDelta *delta, const char *file,
                                            uuid file_uuid);

/* A version that stands on its own, for a checkpoint or for a record that has no delta. */
StoredRelationVersion *relation_store(arena *memory, const relation *current, metadata_codec codec);

/* The name of the metadata.json that follows `previous_file`, which is NULL for the first.
 * `metadata_path` is the property `write.metadata.path`, or NULL. */
const char *relation_next_file(arena *memory, const char *own_location, const char *metadata_path,
                               const char *previous_file, uuid file_uuid);
