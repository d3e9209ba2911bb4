/* Where things are within a state store. */
#pragma once

#include "lib/base/uuid.h"
#include "lib/store/location.h"

/* The URL of the store that `--store` names. A folder's path is made absolute, with its symbolic
 * links resolved, so that every process spells it alike. It need not exist yet. */
MUST_USE status layout_store_url(arena *memory, const char *typed, const char **out);

/* Parses a location as storage will read it: through symbolic links, and with `//` as `/`. */
MUST_USE status layout_resolve(arena *memory, const char *url, location *out);

const char *layout_registry(arena *memory, const char *store_url);
/* Only a backup has it. */
const char *layout_backup_inventory(arena *memory, const char *store_url);
const char *layout_catalogs(arena *memory, const char *store_url);
const char *layout_root(arena *memory, const char *store_url, uuid catalog);
const char *layout_segments(arena *memory, const char *root_url);
/* For objects that test the store. */
const char *layout_scratch(arena *memory, const char *store_url);
/* Where the tables of a catalog that names no warehouse go. */
const char *layout_warehouse(arena *memory, const char *store_url, uuid catalog);

/* INVALID_ARGUMENT if `url` is, holds or lies within the registry, `catalogs` or `scratch`, by any
 * spelling or symbolic link. Engines delete what they don't know under a table's location. */
MUST_USE status layout_check_outside_state(const char *store_url, const char *url);

/* Refuses a folder whose spelling engines or servers would misread. */
MUST_USE status layout_check_folder(const char *url);

/* How a location lies to the catalogs' default warehouses. */
typedef struct {
    bool holds_one;
    bool is_within_one;
    uuid catalog; /* Of the one that it is, or is within. */
} warehouse_part;
MUST_USE status layout_find_warehouse(const char *store_url, const char *url, warehouse_part *out);
