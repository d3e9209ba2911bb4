/* What a catalog process does for clients here. Each account is an inline table, whose balance is a
 * property, so a transfer is two deltas in one record. */
#pragma once

#include "lib/journal/relay.h"
#include "tests/simulation/truth.h"

#define CATALOG_UUID ((uuid){{7}})

/* Puts a registry and a root with these settings in the store. */
void workload_create_store(properties settings);

/* Whether the record is a transfer's, and which attempt's. */
bool workload_attempt_of(const StoredRecord *record, size_t *number);

/* A transfer in one process. */
typedef struct {
    relay_order route;
    const call *caller;
    attempt *sent;
    commit_receipt receipt; /* Of the latest try. */
} transfer_run;

/* The route's `write_here`, whose context is the transfer_run. */
MUST_USE status workload_try_transfer(void *context, commit_receipt *out);
void workload_expect_no_damage(status result);

/* It checks its answer against the truth. */
MUST_USE status workload_read(journal *log, const call *caller);
