/* Records, as `Watch` tells them. */
#pragma once

#include "lib/state/state.h"
#include "protos/growler/v1/event.pb-c.h"

/* A shared block. The directories have only their look-up by id, to judge who may see it. */
typedef struct {
    const ApiEvent *shown;
    directory before;
    directory after;
} event;

/* The net effect of a record that turned the directory `before` into the state `after`. NULL if it
 * changed no object of a catalog. */
MUST_USE const event *event_of(const directory *before, const state *after,
                               const StoredRecord *record, int64_t time_ms);

/* Unspecified for what is not in a catalog. */
ApiObjectType object_type_of(const StoredEntry *entry);
