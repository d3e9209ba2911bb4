/* The session policy that narrows a role to some folders. */
#pragma once

#include "lib/vending/systems/s3.h"

/* A policy that STS would find too long is LIMIT_EXCEEDED. A location that it could misread, or
 * that it can't narrow to unless the settings allow that, is INVALID_ARGUMENT. */
MUST_USE status s3_policy(arena *memory, const s3_settings *settings, text_list locations,
                          bool may_write, const char **out);
