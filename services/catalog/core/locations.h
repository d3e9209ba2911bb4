/* Where tables and views may be, where they go by default, and how their files are reached. */
#pragma once

#include "services/catalog/core/core.h"

#define METADATA_FILE_BYTES_MAX (512 * MIB)

const char *catalog_warehouse(const open_catalog *catalog, const state *current, arena *memory);

/* Unique, and made of characters that are safe in any path or policy, whatever the names are. */
const char *default_location(const open_catalog *catalog, const state *current, arena *memory,
                             const StoredEntry *namespace, const char *name, uuid seed);

/* For a place that the catalog itself reads or writes: its scheme must have a store. */
MUST_USE status check_metadata_folder(const core *self, const char *url);

/* Whether one of the folders is the place or holds it. */
bool locations_cover(text_list folders, location place);

/* The relation's own location, then its write paths that lie elsewhere. */
MUST_USE status relation_locations(arena *memory, const loaded_relation *loaded, text_list *out);

/* Refuses a location that overlaps the catalog's own state. */
MUST_USE status check_locations(const core *self, text_list locations);
/* The same, and those of a table that one credential could not cover. */
MUST_USE status check_relation_locations(const core *self, properties catalog,
                                         const loaded_relation *loaded, text_list locations);

/* Fills `out`'s metadata from the version itself, or else from its file. */
MUST_USE status read_metadata(const store_access *access, arena *memory, relation_kind kind,
                              const relation *version, loaded_relation *out);
/* The same from a file. A fault in it is INVALID_ARGUMENT. */
MUST_USE status read_metadata_file(const store_access *access, arena *memory, relation_kind kind,
                                   const char *url, loaded_relation *out);

/* Calls the vendor only if a credential is needed. */
MUST_USE status find_storage_access(core_request request, const store_access *access,
                                    text_list locations, reply_needs needs, storage_access *out);
