/* A catalog's cloud accounts. The providers listed as `s3-token:finance` are of the account
 * `finance`, whose properties begin with `finance.`; the others are of the unnamed account. */
#pragma once

#include "lib/vending/settings.h"

typedef struct {
    const char *catalog_uuid;
    const char *name;
    /* As a catalog would have them that had this account and one storage system alone. */
    properties settings;
} cloud_account;

/* What one credential is for. */
typedef struct {
    cloud_account account;
    const char *principal;
    text_list locations;
    bool may_write;
} account_scope;

/* Checks every property of credentials and of storage systems. Names the one at fault. */
MUST_USE status vending_check_properties(properties catalog);

/* `system` may be NULL. */
MUST_USE status account_named(arena *memory, const char *catalog_uuid, properties catalog,
                              const char *name, const storage_system *system, cloud_account *out);

/* The one with a provider for the scheme and the longest prefix among its `locations`, or else the
 * unnamed one. A tie is CREDENTIALS_UNAVAILABLE. */
MUST_USE status account_for_location(arena *memory, const char *catalog_uuid, properties catalog,
                                     location place, cloud_account *out);

/* The catalog property that holds one of its settings. */
const char *account_key(arena *memory, const cloud_account *account, const char *key);

/* CREDENTIALS_UNAVAILABLE, naming both. */
MUST_USE status account_refuse_rivals(arena *memory, location place, listed_provider first,
                                      listed_provider second);
