/* What a report calls things. */
#pragma once

#include "lib/journal/journals.h"

#define REGISTRY_LABEL "the registry"

/* Such as "table sales.orders". */
const char *label_of_entry(arena *memory, const directory *entries, const StoredEntry *entry);

/* Such as "catalog default.main". */
const char *label_of_catalog(arena *memory, const registered_catalog *catalog);
