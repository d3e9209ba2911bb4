#pragma once

#include "lib/recovery/capture.h"

/* Assembles a table, a view or a dropped table. With `checks_files`, also reads a live pointer's
 * metadata.json and looks for the current snapshot's manifest list. Other entries pass. */
MUST_USE status table_check(const capture *catalog, const StoredEntry *entry, bool checks_files);
