/* Where an object may be. A credential covers whole folders, so no two objects share one.
 * No I/O here: these run on the state that a commit is conditional on. */
#pragma once

#include "services/catalog/core/entries.h"

/* Checks the catalog property `allowed-locations`. */
MUST_USE status check_allowed_locations(properties catalog);

/* With that property, only what lies in one of its folders or in the warehouse is allowed. */
MUST_USE status check_allowed(const open_catalog *catalog, const state *current, const char *url);

/* Refuses a location that is not allowed, that overlaps another object's or that of a dropped table
 * which the requester may not displace, or that holds the warehouse.
 * `owner` is NULL for a new object, and may keep what it has. A model owns its versions'
 * locations. */
MUST_USE status check_placement(const open_catalog *catalog, const state *current,
                                const StoredEntry *owner, text_list locations);

/* For a file that a request has the catalog read with the vendor's key. With authentication it must
 * be where `owner` could be. */
MUST_USE status check_readable(const open_catalog *catalog, const state *current,
                               const StoredEntry *owner, const char *url);
