/* Matching a path against a pattern such as `namespaces/{namespace}/tables`. */
#pragma once

#include "lib/base/base.h"

/* Still percent-encoded. A slash at the end is ignored. */
text_list route_segments(arena *memory, const char *path);

bool route_matches(const char *pattern, text_list segments);
bool route_begins_with(const char *pattern, const char *segment);

/* The segment that stands where a matching pattern has `placeholder`, or NULL if it has none. */
const char *route_capture(const char *pattern, text_list segments, const char *placeholder);
