/* The catalog properties that govern credentials in every storage system. Wherever one is read,
 * white space around it is ignored and an empty value counts as absent. */
#pragma once

#include "lib/vending/system.h"

#define PROVIDERS_KEY "credential-providers"
#define CACHE_RATIO_KEY "credential-cache-expire-ratio"
#define CACHE_SIZE_KEY "credential-cache-max-size"

/* An item of `credential-providers`: `s3-token`, or `s3-token:finance`. */
typedef struct {
    const provider_kind *kind;
    const char *account; /* "" for the unnamed one. */
} listed_provider;

typedef struct {
    bool vending_is_off; /* `credential-providers=none` */
    listed_provider *providers;
    size_t provider_count;
    double cache_expire_ratio;
    size_t cache_size_max;
} vending_settings;

/* From a catalog's properties, or an account's settings. */
MUST_USE status settings_read(arena *memory, properties catalog, vending_settings *out);

/* As it is listed, with the kind's name. */
const char *settings_provider_label(arena *memory, listed_provider listed);

/* Parses a location, and refuses one that a policy might not read literally. */
MUST_USE status settings_parse_scope(arena *memory, const char *url, location *out);

/* What a key of a catalog's properties stands for. */
typedef struct {
    const char *account;
    const char *key;              /* Without the account's name. */
    const storage_system *system; /* NULL if it is no storage system's. */
    unsigned flags;               /* Any other key is secret if its name suggests so. */
} property_role;

property_role settings_role(arena *memory, const char *key);
/* The key that this one looks like a misspelling of, or NULL. */
const char *settings_nearest_key(arena *memory, const char *key);
