/* The metrics of roots, taken from outside the protocol. They name no catalog. */
#pragma once

#include "lib/journal/journals.h"

/* `commits` is how many records an applied write carried. */
void measure_root_write(write_outcome outcome, uint64_t commits, bool has_checkpoint);

/* For an attempt to prepare a checkpoint and have it installed, with how that ended. */
void measure_compaction(compaction_depth depth, reason outcome, int64_t began_us);

/* Sets the gauges, from the versions that this process has seen. Call it after each read of the
 * registry that succeeds. */
void measure_roots(journals *all);

/* Shows the counters that alerts watch, at 0. */
void measure_nothing_yet(void);
