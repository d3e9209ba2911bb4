/* The catalog properties that govern credentials. Wherever one is read, white space around it is
 * ignored and an empty value counts as absent. */
#pragma once

#include "lib/base/properties.h"
#include "lib/store/location.h"

enum {
    SETTING_BINDS = 1,  /* It says where secrets go, so they are sealed to its value. */
    SETTING_SECRET = 2, /* Sealed, and left out of replies. */
    SETTING_HIDDEN = 4, /* Left out of replies. */
};

typedef struct {
    const char *key;
    unsigned flags;
} setting;

/* The properties of one storage system. */
typedef struct {
    const char *scheme;
    const setting *settings;
    size_t setting_count;
    status (*check)(arena *memory, properties catalog);
    properties (*client_config)(arena *memory, properties catalog);
} storage_system;

/* What is known of a provider outside the vendor, which has its code. */
typedef struct {
    const char *name;
    const storage_system *system;
    const char *required_key;
    const char *refresh_key;
    bool hands_out_secrets;
} provider_kind;

typedef struct {
    bool vending_is_off; /* `credential-providers=none` */
    const provider_kind **providers;
    size_t provider_count;
    double cache_expire_ratio;
    size_t cache_size_max;
} vending_settings;

/* Checks every property of credentials and of storage systems. */
MUST_USE status settings_read(arena *memory, properties catalog, vending_settings *out);

/* The provider for these locations, of which a policy can hold each; or NULL if none is due. */
MUST_USE status settings_select(arena *memory, const vending_settings *settings,
                                text_list locations, const provider_kind **out);

/* Parses a location, and refuses one that a policy might not read literally. */
MUST_USE status settings_parse_scope(arena *memory, const char *url, location *out);

/* Both give NULL if there is none. */
const storage_system *settings_system_for_scheme(const char *scheme);
const storage_system *settings_system_for_key(const char *key);

/* The flags of a storage system's property. Any other is secret if its name suggests so. */
unsigned settings_flags(const char *key);

/* Trimmed; NULL if it is absent or blank. */
const char *settings_get(arena *memory, properties catalog, const char *key);

/* The properties that the vendor reads, and no others. */
properties settings_for_vendor(arena *memory, properties catalog);
