/* The name of a catalog that is restored alone, in a registry that has moved on. */
#pragma once

#include "lib/journal/journals.h"
#include "lib/recovery/capture.h"

/* Fails unless the registry names the catalog, by any name, or can give it the backup's again. */
MUST_USE status naming_check(const state *registry, const registered_catalog *saved);

/* Commits that name, if the catalog has none. */
MUST_USE status naming_ensure(const capture *registry, store_traits traits,
                              const registered_catalog *saved);
