/* Iceberg view metadata. Its form in memory is the API's message, which is never changed once made.
 * Nothing here reads a clock, draws a random number or does I/O.
 *
 * Results live in the caller's arena and may borrow from the arguments; PROTO_SHARE keeps one
 * longer. A view that is an argument must have come from one of these functions. */
#pragma once

#include "lib/base/uuid.h"
#include "protos/growler/v1/view.pb-c.h"

enum { VIEW_FORMAT_VERSION = 1 };
/* For the JSON of a view that is read or made. */
#define VIEW_METADATA_BYTES_MAX (16 * MIB)

/* Reads a metadata.json, gzipped or not. INVALID_ARGUMENT names the field at fault. */
MUST_USE status view_metadata_parse(arena *memory, slice file, const ApiViewMetadata **out);
/* Appends its JSON. Parsing that and rendering it again gives the same bytes. */
void view_metadata_render(const ApiViewMetadata *view, buffer *out);

/* These borrow from the view. */
const char *view_metadata_location(const ApiViewMetadata *view);
/* NULL if it isn't set. */
const char *view_metadata_property(const ApiViewMetadata *view, const char *key);

/* What a change takes from outside. An update uses only the time. */
typedef struct {
    int64_t now_ms;
    /* Random. A new view's UUID is derived from it. */
    uuid seed;
    /* For a new view that names no location. */
    const char *default_location;
} view_context;

/* A new view, with schema 0 and version 1. Fails with INVALID_ARGUMENT or LIMIT_EXCEEDED. */
MUST_USE status view_create(arena *memory, const ApiViewDefinition *definition,
                            const view_context *context, const ApiViewMetadata **out);

/* Fails with REQUIREMENT_FAILED, or with INVALID_ARGUMENT for an empty requirement. */
MUST_USE status view_check_requirements(const ApiViewMetadata *base,
                                        ApiViewRequirement *const *requirements, size_t count);

/* Applies updates in order, and expires old versions. `out` is the base itself if they changed
 * nothing. Fails with INVALID_ARGUMENT or LIMIT_EXCEEDED. */
MUST_USE status view_update(arena *memory, const ApiViewMetadata *base,
                            ApiViewUpdate *const *updates, size_t count,
                            const view_context *context, const ApiViewMetadata **out);
