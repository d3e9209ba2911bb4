/* Writes the derived files that committers left for later, so that a load seldom has to. */
#pragma once

#include "lib/derived/derived.h"

/* For one thread. */
typedef struct backlog backlog;

MUST_USE backlog *backlog_new(cloud_client *cloud);
void backlog_free(backlog *self);

/* Does nothing for a registry, or with `growler.derived-files=on-load`. A table that fails holds up
 * no other, and is tried again by the next call, as are those not begun within a few seconds. */
MUST_USE status backlog_drain(backlog *self, const char *catalog_uuid, const state *current,
                              const segment_store *segments, const call *caller);

/* The same, for tables that take no more commits: goes on until all are done or none gains. */
MUST_USE status backlog_finish(backlog *self, const char *catalog_uuid, const state *current,
                               const segment_store *segments, const call *caller);

/* How many tables of the catalog the last call left unfinished. */
size_t backlog_size(const backlog *self, const char *catalog_uuid);
