/* The registry holds each catalog's warehouses, so that no two can overlap. */
#pragma once

#include "services/catalog/core/core.h"

/* Refuses a place that overlaps a warehouse of any catalog but `own`, default ones included. */
MUST_USE status check_outside_other_warehouses(const core *self, const state *registry, uuid own,
                                               const char *url);

/* With authentication, refuses a local place that is outside the store's warehouses and all
 * `--file-roots`. */
MUST_USE status check_file_root(const core *self, const char *url);

/* Adds a warehouse to a catalog's entry in the registry, unless it is there. */
MUST_USE status warehouse_claim(const open_catalog *catalog, const char *url);
