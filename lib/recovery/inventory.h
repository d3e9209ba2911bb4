/* The object `backup-inventory`, which marks a backup and says how far each of its roots goes. A
 * root that a later copy cut short would otherwise look whole. */
#pragma once

#include "lib/recovery/capture.h"

void inventory_add(buffer *lines, const capture *copied);
MUST_USE status inventory_write(site backup, slice lines);

/* STORE_DAMAGED if the capture's home has an inventory, and the root falls short of it. */
MUST_USE status inventory_check(const capture *taken);

/* INVALID_ARGUMENT if the site is a backup. */
MUST_USE status inventory_check_absent(site store);
