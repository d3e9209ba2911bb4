/* A catalog's `azure-*` and `adls-*` properties, under Apache Gravitino's names. */
#pragma once

#include "lib/cloud/azure/place.h"
#include "lib/vending/system.h"

#define AZURE_ACCOUNT_NAME_KEY "azure-storage-account-name"
#define AZURE_ACCOUNT_KEY_KEY "azure-storage-account-key"
#define AZURE_CLIENT_SECRET_KEY "azure-client-secret"
#define AZURE_UNSCOPED_KEY "adls-allow-unscoped-token"

extern const storage_system azure_system;

/* What is absent is NULL. */
typedef struct {
    const char *account; /* It is set if a secret or the endpoint is. */
    const char *endpoint;
    const char *authority_host;
    const char *tenant_id;
    const char *client_id; /* If it is set, so are the tenant and AZURE_CLIENT_SECRET_KEY. */
    bool has_account_key;
    int64_t token_seconds;
    bool allows_unscoped_token;
} azure_settings;

MUST_USE status azure_settings_read(arena *memory, properties catalog, azure_settings *out);

/* INVALID_ARGUMENT if the settings are for another storage account. */
MUST_USE status azure_settings_check_account(const azure_settings *settings, azure_place place);

/* A tenant's or a client's id, which becomes part of a URL. */
MUST_USE status azure_parse_id(arena *memory, const char *typed, const char **out);

/* The one of the locations that holds all the others, or else INVALID_ARGUMENT. */
MUST_USE status azure_outermost(arena *memory, text_list locations, location *out);
