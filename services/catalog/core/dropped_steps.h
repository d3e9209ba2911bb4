/* What the steps of a transaction do to dropped tables. */
#pragma once

#include "services/catalog/core/step.h"

/* For a table that the step drops. The plan's version, if it has one, is the metadata to keep. */
void record_dropped_table(const step_run *run, const StoredEntry *table);

/* Hands the dropped tables of a namespace that the step removes to its parent. */
void record_orphaned_tables(const step_run *run, const StoredEntry *namespace);

/* Removes those whose place an entry of the step's record takes, as check_placement has allowed. */
void record_displaced_tables(const step_run *run);
