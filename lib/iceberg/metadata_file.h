/* What the metadata.json of a table and of a view have in common. */
#pragma once

#include "lib/json/json.h"

#define METADATA_FILE_BYTES_MAX (256 * MIB)

/* Parses a file, gzipped or not, unless its JSON is longer than `bytes_max`.
 * Fails with INVALID_ARGUMENT or LIMIT_EXCEEDED. */
MUST_USE status metadata_file_read(arena *memory, slice file, size_t bytes_max, json_t **out);
slice metadata_file_gzip(arena *memory, slice json);

/* The text of an object that has the members whose names are not `known`; empty if there is none.
 * `known` ends with NULL. */
MUST_USE status metadata_other_members(arena *memory, const json_t *object,
                                       const char *const *known, const char **out);
/* Adds the members of such a text to the object being written. */
void metadata_append_other_members(buffer *out, const char *other_json);
/* For such a text from storage, which is later copied out unread. Fails with STORE_DAMAGED. */
MUST_USE status metadata_check_other_members(const char *other_json);
