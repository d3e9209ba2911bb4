/* What the catalog asks about credentials. No secret is opened on this side of the vendor. */
#pragma once

#include "lib/base/call.h"
#include "lib/json/json.h"
#include "lib/vending/account.h"

/* Declared in lib/store/store.h too. `cloud_client_new` connects to nothing until it is used.
 * `vendor_address` may be NULL: whatever then needs the vendor fails and says so. */
typedef struct cloud_client cloud_client;
MUST_USE cloud_client *cloud_client_new(const char *vendor_address, const char *service_token);
void cloud_client_free(cloud_client *cloud);
DEFINE_SCOPED(cloud_client, cloud_client_free)

/* The properties without the secret ones, sealed or not: what a reply may show. */
properties vending_public_properties(arena *memory, properties catalog);

/* `next`, with each secret that is still in clear sealed to the vendor's key, for this catalog.
 * Calls the vendor only if there is one. A sealed value that `next` keeps from `previous` while
 * changing what it is bound to (endpoint, region, role) is refused: it must be sent again. */
MUST_USE status vending_seal_properties(cloud_client *cloud, const call *caller, arena *memory,
                                        const char *catalog_uuid, properties previous,
                                        properties next, properties *out);

/* The properties, with each sealed one sealed again to the vendor's newest key. */
MUST_USE status vending_reseal_properties(cloud_client *cloud, const call *caller, arena *memory,
                                          properties catalog, properties *out);

typedef struct {
    const char *catalog_uuid;
    properties catalog_properties;
    const char *principal;
    text_list locations; /* The table's own first, then its write paths. */
    bool may_write;
} vending_scope;

typedef struct {
    const char *type;      /* The provider, such as "s3-token". NULL if there is no credential. */
    const char *prefix;    /* The first location that it covers. */
    properties config;     /* Under Iceberg's FileIO names, such as `s3.access-key-id`. */
    int64_t expires_at_ms; /* 0 for never. */
    /* The FileIO property that takes the refresh endpoint, or NULL. */
    const char *refresh_key;
} vended_credential;

/* Who mints for one account: the vendor over gRPC or, within the vendor, its own core. `vend`
 * leaves `refresh_key` unset, and `type` too if none of the account's providers serves the scope.
 */
typedef struct {
    status (*vend)(void *context, const call *caller, arena *memory, const account_scope *scope,
                   vended_credential *out);
    void *context;
} vending_source;

vending_source vending_through(cloud_client *cloud);

/* INVALID_ARGUMENT if the catalog vends for these locations and one credential can't cover them. */
MUST_USE status vending_check_scope(properties catalog, text_list locations);

/* One credential for the whole scope. There is none, and the vendor is not called, for a scheme
 * that takes none or with `credential-providers=none`. A scheme that no provider claims, or a
 * provider that fails, is CREDENTIALS_UNAVAILABLE. */
MUST_USE status vending_get_credential(vending_source source, const call *caller, arena *memory,
                                       const vending_scope *scope, vended_credential *out);

typedef struct {
    vended_credential *items;
    size_t count;
} vended_credentials;

/* As few credentials as cover the scope's locations, but for those that no provider claims. */
MUST_USE status vending_get_credentials(vending_source source, const call *caller, arena *memory,
                                        const vending_scope *scope, vended_credentials *out);

/* A new object with what the audit log says of a credential. It has none of its secrets. */
json_t *vending_audit_fields(const vending_scope *scope, const vended_credential *credential);

/* FileIO settings that are no secret and that a client needs for this location, with or without a
 * credential, such as `s3.endpoint`. From the properties alone. */
properties vending_client_config(arena *memory, properties catalog, const char *url);
