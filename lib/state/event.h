/* Records, as `Watch` tells them. */
#pragma once

#include "lib/state/state.h"
#include "protos/growler/v1/event.pb-c.h"

/* The net effect of a record that turned the directory `before` into the state `after`, as a shared
 * block. NULL if it changed no object of a catalog. */
MUST_USE const ApiEvent *event_of(const directory *before, const state *after,
                                  const StoredRecord *record, int64_t time_ms);
