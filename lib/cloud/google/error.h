/* How Google's services say what was wrong. */
#pragma once

#include "lib/cloud/error.h"

/* From an API's `{"error": {...}}`, OAuth's `{"error": "..."}`, or the plain text of a download. */
cloud_error google_error(arena *memory, const http_answer *answer);
