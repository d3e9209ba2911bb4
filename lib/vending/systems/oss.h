/* A catalog's `oss-*` properties, under Apache Gravitino's names. */
#pragma once

#include "lib/cloud/oss/oss_request.h"
#include "lib/vending/system.h"

#define OSS_SECRET_KEY "oss-secret-access-key"

extern const storage_system oss_system;

/* What is absent is NULL. */
typedef struct {
    const char *access_key_id; /* If it is set, so is OSS_SECRET_KEY. */
    oss_site site;             /* As it was given. */
    const char *token_endpoint;
    const char *role;
    const char *external_id;
    int64_t token_seconds;
} oss_settings;

MUST_USE status oss_settings_read(arena *memory, properties catalog, oss_settings *out);

/* The site that the settings name, with `fallback` where they name none. */
oss_site oss_settings_site(arena *memory, const oss_settings *settings, oss_site fallback);
