/* The services' own flags that `growler up` takes too, and passes on. What is not set is NULL. */
#pragma once

#include "lib/service/flags.h"

typedef struct {
    const char *oidc_issuer;
    const char *oidc_audience;
    const char *oidc_keys_url;
    const char *oidc_principal_claim;
    const char *oidc_groups_claim;
    const char *file_roots;
    const char *peers;
} catalog_options;
flag_list catalog_flags(arena *memory, catalog_options *out);

typedef struct {
    const char *store_role;
    const char *sealing_key;
    const char *secrets_dir;
    const char *webhook_url;
    const char *webhook_schemes;
    const char *allowed_roles;
    const char *allowed_locations;
    bool unconfined;
} vendor_choices;
flag_list vendor_flags(arena *memory, vendor_choices *out);
