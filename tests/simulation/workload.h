/* What a catalog process does for clients here. Each account is an inline table, whose balance is a
 * property, so a transfer is two deltas in one record. */
#pragma once

#include "lib/journal/journal.h"
#include "tests/simulation/truth.h"

#define CATALOG_UUID ((uuid){{7}})

/* Puts a registry and a root with these settings in the store. */
void workload_create_store(properties settings);

/* Whether the record is a transfer's, and which attempt's. */
bool workload_attempt_of(const StoredRecord *record, size_t *number);

/* Both check their answer against the truth before they return it. */
MUST_USE status workload_transfer(journal *log, const call *caller, attempt *sent, request_key key);
MUST_USE status workload_read(journal *log, const call *caller);
