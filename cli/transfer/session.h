/* Authenticated reads from another catalog's REST API. Thread-safe. */
#pragma once

#include "lib/json/json.h"

/* What is not set is NULL. */
typedef struct {
    const char *token;
    const char *credential; /* ID:SECRET, or a secret alone. */
    const char *oauth_url;
    const char *scope;
} session_settings;

typedef struct session session;

bool session_is_this_machine(arena *memory, const char *url);

/* It lasts as long as the arena. The settings' texts are borrowed. */
MUST_USE status session_open(arena *memory, session_settings settings, session **out);

/* Tries again after a failure that may pass, and renews a token that has expired. `code` gets the
 * HTTP status, or 0 if the source may be unusable: it gave no answer, stays busy, or refuses the
 * identity. No message holds a secret. */
MUST_USE status session_get(session *self, arena *memory, const char *url, json_t **out, int *code);
