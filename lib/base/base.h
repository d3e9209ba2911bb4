/* What nearly every file needs.
 *
 * Errors: a function that can fail returns a `status`; TRY passes it up (status.h).
 * Ownership: arguments are borrowed, and results live in the arena that the caller passes. What
 * outlives a request has `x_new` and `x_free`, or is immutable and counted (memory.h). */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/bytes.h"
#include "lib/base/macros.h"
#include "lib/base/memory.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
