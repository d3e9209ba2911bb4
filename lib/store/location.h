/* Where an object or a folder is: `scheme://authority/path`, `file:/path` or `/path`.
 * As everywhere in Iceberg, the path is literal: nothing in it is percent-decoded. */
#pragma once

#include "lib/base/base.h"

enum { LOCATION_BYTES_MAX = 2048 };

typedef struct {
    const char *scheme;    /* Lower case, with aliases resolved: "s3" for s3a, "file" for none. */
    const char *authority; /* The bucket or host; "" for a file. On Azure, with the dfs host. */
    const char *path;      /* Begins with '/' and doesn't end with one, or is "". */
} location;

/* INVALID_ARGUMENT for a relative path, a `.` or `..` segment, or a control character. */
MUST_USE status location_parse(arena *memory, const char *text, location *out);

/* One spelling for all that name the same place. */
const char *location_format(arena *memory, location place);

/* Whether `inner` is `outer` or lies below it. `/a/b` does not contain `/a/bc`. */
bool location_contains(location outer, location inner);
bool location_overlaps(location left, location right);

/* `folder/name`, keeping the folder's spelling, with one slash between them. */
const char *location_join(arena *memory, const char *folder, const char *name);
