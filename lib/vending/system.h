/* What is known of a storage system and its credential providers outside the vendor, which has
 * their code. Each system is one file in systems/, and one row of the table in system.c. */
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
} known_setting;

typedef struct {
    const char *name;
    const char *required_keys[3];
    bool hands_out_secrets;
    /* INVALID_ARGUMENT if one credential can't cover these locations, which are all of its system
     * and have passed settings_parse_scope. NULL if one always can. */
    status (*check_scope)(arena *memory, properties settings, text_list locations);
} provider_kind;

/* Its functions get one account's settings (account.h). */
typedef struct {
    const char *scheme;
    /* At most 17, so that they fit the vendor's requests. The order of the binding rows is part of
     * every sealed secret. */
    const known_setting *settings;
    size_t setting_count;
    const provider_kind *providers; /* With none, its objects are served with no credential. */
    size_t provider_count;
    /* The FileIO property that takes the refresh endpoint, or NULL. */
    const char *refresh_key;
    /* Names the property at fault. */
    status (*check)(arena *memory, properties settings);
    /* The FileIO properties that are no secret. The settings have passed `check`. */
    properties (*client_config)(arena *memory, properties settings, location place);
} storage_system;

/* An operator's own broker. It is of no system: the vendor knows which schemes it serves. */
extern const provider_kind webhook_kind;

/* For `i` from 0, until it gives NULL. */
const storage_system *system_at(size_t i);

/* These give NULL if there is none. A provider's name is read in any case. */
const storage_system *system_for_scheme(const char *scheme);
const storage_system *system_for_key(const char *key);
const storage_system *system_of_provider(const provider_kind *kind);
const known_setting *system_setting(const storage_system *system, const char *key);
const provider_kind *provider_kind_named(const char *name);

text_list provider_kind_names(arena *memory);

/* False for local files and for a system without providers. */
bool scheme_takes_credentials(const char *scheme);

/* Trimmed; NULL if it is absent or blank. */
const char *settings_get(arena *memory, properties settings, const char *key);
