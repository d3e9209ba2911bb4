#pragma once

#include "lib/cloud/error.h"

/* The blob endpoint answers in XML, the dfs endpoint in JSON, and both to HEAD with a header. */
cloud_error azure_error(arena *memory, const http_answer *answer);
