/* An OpenID Connect issuer whose tokens are believed. Thread-safe. */
#pragma once

#include "lib/base/base.h"
#include "lib/base/call.h"

/* As typed. What is not set is NULL. */
typedef struct {
    const char *issuer;
    const char *audience;
    const char *keys_url; /* Without it, the issuer's discovery document says. */
    const char *principal_claim;
    const char *groups_claim;
} oidc_settings;

typedef struct oidc oidc;

/* It lives in the arena, and makes no request yet. NULL if the settings name no issuer. */
MUST_USE status oidc_new(arena *memory, oidc_settings settings, oidc **out);

/* UNAUTHENTICATED with the cause, or SERVICE_UNAVAILABLE if the issuer's keys can't be had. */
MUST_USE status oidc_verify(oidc *self, const call *caller, arena *memory, const char *token,
                            const char **principal, text_list *groups);
