/* Checks, copies and brings back a store, while its services run. See docs/recovery.md.
 * Each function writes its findings to `report`, a line each, for people. */
#pragma once

#include <stdio.h>

#include "lib/store/store.h"

/* A store or a backup, which have one layout, and the way to it. */
typedef struct {
    cloud_client *cloud;
    const char *url;
} site;

/* Writes nothing to the store. STORE_DAMAGED if it reported any fault. */
MUST_USE status recovery_verify(site store, bool checks_files, FILE *report);

MUST_USE status recovery_back_up(site store, site destination, FILE *report);

typedef struct {
    const char *only_catalog; /* Or NULL. */
    bool only_registry;
    bool may_lose_commits;
} restore_options;

MUST_USE status recovery_restore(site backup, site store, restore_options options, FILE *report);
