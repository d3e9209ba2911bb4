/* Deleting files can't be undone, so a restore neither takes a purge back nor starts one.
 * `present` is empty if its root can't be opened. */
#pragma once

#include "lib/state/state.h"

/* Gives each of a backup's dropped tables the purge that `present` has for it. One that `present`
 * lacks may have been undropped since, so its purge is called off unless it has begun. */
MUST_USE status purges_carry_over(const directory *present, directory *restored);

/* A line for each purge that is called off, and for each that began after the backup. */
text_list purges_warnings(arena *memory, const directory *present, const directory *saved);
