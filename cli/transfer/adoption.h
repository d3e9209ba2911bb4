/* Brings one object over, unless its name is taken. Nothing is ever overwritten.
 *
 * Each function fills in the item's outcome, and fails only if the whole run must end. */
#pragma once

#include "cli/transfer/source.h"

#define OUTCOME_IMPORTED "imported"
#define OUTCOME_PLANNED "planned"
#define OUTCOME_PRESENT "present"
#define SOURCE_FAILED "SOURCE_FAILED"

typedef struct {
    const invocation *remote;
    const char *catalog;
    source *from;
    bool is_dry_run;
} adoption;

/* `can_hold` gets whether the namespace is here now, or in a dry run would be. */
MUST_USE status adopt_namespace(const adoption *self, arena *memory, item *each, bool *can_hold);

/* An item_work, whose context is the adoption. */
MUST_USE status adopt_relation(void *context, arena *scratch, item *each);
