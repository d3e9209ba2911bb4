/* For the commands that reach stores themselves. A vendor signs for one store only, so each gets
 * its own, with this process's cloud variables. */
#pragma once

#include "lib/recovery/recovery.h"

typedef struct {
    text_list stores; /* As they were typed. */
    text_list vendor_flags;
    bool reaches_table_files; /* Otherwise a folder needs no vendor. */
} reach_order;

/* Gives a site for each store, which lasts as long as the arena. Call it once, before any thread
 * starts. */
MUST_USE status reach_stores(arena *memory, reach_order order, site **out);
