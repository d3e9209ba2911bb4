/* The parts of a location on Azure, and the endpoints that serve it. */
#pragma once

#include "lib/store/location.h"

#define AZURE_SCHEME "abfss"
/* Of requests and of signatures. From 2025-07-05 on, a SAS signs other fields. */
#define AZURE_API_VERSION "2023-11-03"

typedef struct {
    const char *container;
    const char *account;
    const char *domain; /* "core.windows.net" */
    const char *path;   /* As in a location. */
} azure_place;

/* `place` is from location_parse, and has AZURE_SCHEME. */
azure_place azure_place_of(arena *memory, location place);

/* For a folder that must stand apart from all others. Azure drops a dot that ends a segment, and
 * so would take `a./b` for `a/b`. */
MUST_USE status azure_check_folder(location folder);

/* For a setting or a variable. */
MUST_USE status azure_parse_account(arena *memory, const char *typed, const char **out);

/* `endpoint` takes the place of Azure's own blob endpoint for the account, unless it is NULL. */
const char *azure_blob_endpoint(arena *memory, const char *endpoint, azure_place place);
const char *azure_dfs_endpoint(arena *memory, const char *endpoint, azure_place place);
