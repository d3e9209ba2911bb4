#include "lib/vending/cloud.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/rpc/typed.h"
#include "lib/vending/settings.h"
#include "protos/growler/v1/vendor.pb-c.h"

enum {
    RENEWAL_TIMEOUT_MS = 2000, /* A storage request waits for it. */
    RENEWAL_RETRY_MS = 30000,
    EXPIRY_MARGIN_MS = 30000,
};

struct cloud_client {
    http_client *state_http;
    http_client *files_http;
    char *vendor_address;
    char *service_token;

    pthread_mutex_t mutex; /* Guards the rest. */
    rpc_channel *vendor;
    const ApiVendorCredential *store_credential; /* Shared, or NULL. */
    int64_t renew_at_ms;                         /* By clock_steady_ms(). */
};

cloud_client *cloud_client_new(const char *vendor_address, const char *service_token) {
    cloud_client *cloud = memory_new(sizeof *cloud);
    cloud->state_http = http_client_new();
    cloud->files_http = http_client_new();
    cloud->vendor_address = vendor_address == NULL ? NULL : memory_copy_text(vendor_address);
    cloud->service_token = service_token == NULL ? NULL : memory_copy_text(service_token);
    return cloud;
}

void cloud_client_free(cloud_client *cloud) {
    if (cloud->vendor != NULL) {
        rpc_channel_free(cloud->vendor);
    }
    http_client_free(cloud->state_http);
    http_client_free(cloud->files_http);
    shared_release(cloud->store_credential);
    free(cloud->vendor_address);
    free(cloud->service_token);
    free(cloud);
}

http_client *cloud_http(cloud_client *cloud, const char *catalog_uuid) {
    return catalog_uuid == NULL ? cloud->state_http : cloud->files_http;
}

static status find_vendor(cloud_client *cloud, rpc_channel **out) {
    REQUIRE(cloud != NULL && cloud->vendor_address != NULL, MISCONFIGURED,
            "this needs growler-vendor, and the process was started without its address");
    LOCK_SCOPE(&cloud->mutex);
    if (cloud->vendor == NULL) {
        cloud->vendor = rpc_channel_new(cloud->vendor_address, cloud->service_token);
        rpc_channel_outlast_restarts(cloud->vendor);
    }
    *out = cloud->vendor;
    return OK;
}

/* A refusal of the service token must not pass for a refusal of the catalog's own caller. */
static status from_vendor(status result) {
    if (result.reason == REASON_UNAUTHENTICATED || result.reason == REASON_PERMISSION_DENIED) {
        return status_as(REASON_MISCONFIGURED, status_wrap(result, "growler-vendor refused"));
    }
    return result.reason == REASON_SERVICE_UNAVAILABLE
               ? status_wrap(result, "growler-vendor is not answering")
               : result;
}

#define CALL_VENDOR(vendor, caller, method, in, memory, out) \
    from_vendor(RPC_CALL(vendor, caller, &api_vendor_service__descriptor, method, in, memory, out))

static ApiVendorAccount *describe_account(arena *memory, const cloud_account *account) {
    ApiVendorAccount *message = PROTO_NEW(memory, ApiVendorAccount);
    message->catalog_uuid = account->catalog_uuid;
    message->name = account->name;
    PROTO_SET_MAP(memory, message, properties, account->settings);
    return message;
}

status cloud_sign(cloud_client *cloud, const call *caller, arena *memory, const char *catalog_uuid,
                  properties catalog, const storage_request *request, signed_request *out) {
    rpc_channel *vendor = NULL;
    TRY(find_vendor(cloud, &vendor));
    ApiSignStorageRequestRequest *in = PROTO_NEW(memory, ApiSignStorageRequestRequest);
    if (catalog_uuid != NULL) {
        cloud_account account;
        TRY(account_for_location(memory, catalog_uuid, catalog, request->place, &account));
        in->account = describe_account(memory, &account);
    }
    in->payload_size = request->payload_size;
    in->is_listing = request->is_listing;
    in->for_client = request->for_client;
    in->method = request->method;
    in->location = location_format(memory, request->place);
    PROTO_SET_MAP(memory, in, query, request->query);
    PROTO_SET_MAP(memory, in, headers, request->headers);
    in->payload_sha256 = request->payload_sha256;
    ApiSignStorageRequestResponse *reply = NULL;
    TRY(CALL_VENDOR(vendor, caller, SignStorageRequest, in, memory, &reply));
    *out = (signed_request){reply->url, PROTO_MAP(memory, reply, headers)};
    return OK;
}

status cloud_sealing_key(cloud_client *cloud, const call *caller, sealing_public_key *out) {
    SCOPED(arena_release) arena scratch = {0};
    rpc_channel *vendor = NULL;
    TRY(find_vendor(cloud, &vendor));
    ApiGetSealingKeyResponse *reply = NULL;
    TRY(CALL_VENDOR(vendor, caller, GetSealingKey, PROTO_NEW(&scratch, ApiGetSealingKeyRequest),
                    &scratch, &reply));
    REQUIRE(reply->public_key.len == sizeof out->bytes, INTERNAL,
            "the vendor's sealing key has %zu bytes", reply->public_key.len);
    memcpy(out->bytes, reply->public_key.data, sizeof out->bytes);
    return OK;
}

status cloud_reseal(cloud_client *cloud, const call *caller, arena *memory, const char *sealed,
                    const char **out) {
    rpc_channel *vendor = NULL;
    TRY(find_vendor(cloud, &vendor));
    ApiResealRequest *in = PROTO_NEW(memory, ApiResealRequest);
    in->sealed = sealed;
    ApiResealResponse *reply = NULL;
    TRY(CALL_VENDOR(vendor, caller, Reseal, in, memory, &reply));
    *out = reply->sealed;
    return OK;
}

static status vend(void *cloud, const call *caller, arena *memory, const account_scope *scope,
                   vended_credential *out) {
    rpc_channel *vendor = NULL;
    TRY(find_vendor(cloud, &vendor));
    ApiVendCredentialRequest *in = PROTO_NEW(memory, ApiVendCredentialRequest);
    in->account = describe_account(memory, &scope->account);
    in->principal = scope->principal == NULL ? "" : scope->principal;
    PROTO_SET_TEXTS(in, locations, scope->locations);
    in->may_write = scope->may_write;
    ApiVendCredentialResponse *reply = NULL;
    TRY(CALL_VENDOR(vendor, caller, VendCredential, in, memory, &reply));
    const ApiVendorCredential *credential = reply->credential;
    if (credential == NULL) {
        *out = (vended_credential){0};
        return OK;
    }
    *out = (vended_credential){
        .type = credential->provider,
        .prefix = credential->prefix,
        .config = PROTO_MAP(memory, credential, config),
        .expires_at_ms = credential->expire_time_ms,
    };
    return OK;
}

vending_source vending_through(cloud_client *cloud) {
    return (vending_source){vend, cloud};
}

/* True for one caller when a renewal is due. The others go on with what there is. */
static bool claim_renewal(cloud_client *cloud) {
    LOCK_SCOPE(&cloud->mutex);
    bool due = clock_steady_ms() >= cloud->renew_at_ms;
    if (due) {
        cloud->renew_at_ms = clock_steady_ms() + RENEWAL_RETRY_MS;
    }
    return due;
}

static status renew(cloud_client *cloud, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    rpc_channel *vendor = NULL;
    TRY(find_vendor(cloud, &vendor));
    call brief = {.deadline_ms = MIN(caller->deadline_ms, call_deadline_in(RENEWAL_TIMEOUT_MS))};
    ApiGetStoreCredentialResponse *reply = NULL;
    status asked = CALL_VENDOR(vendor, &brief, GetStoreCredential,
                               PROTO_NEW(&scratch, ApiGetStoreCredentialRequest), &scratch, &reply);
    LOCK_SCOPE(&cloud->mutex);
    if (asked.reason == REASON_SERVICE_UNAVAILABLE && cloud->store_credential == NULL) {
        /* The request in hand is about to fail for the same cause, and will say so. */
        cloud->renew_at_ms = 0;
        status_release(asked);
        return OK;
    }
    TRY(asked);
    ApiVendorCredential *fresh = reply->credential;
    SHARED_REPLACE(cloud->store_credential, fresh == NULL ? NULL : PROTO_SHARE(fresh));
    if (fresh != NULL) {
        /* A quarter in, so that most of its life is left whenever the vendor goes away. */
        int64_t life_ms = fresh->expire_time_ms - clock_wall_ms();
        cloud->renew_at_ms = clock_steady_ms() + MAX(life_ms / 4, RENEWAL_RETRY_MS);
    }
    return OK;
}

static const ApiVendorCredential *hold_store_credential(cloud_client *cloud, arena *memory) {
    LOCK_SCOPE(&cloud->mutex);
    const ApiVendorCredential *held = cloud->store_credential;
    return held == NULL ? NULL : arena_hold(memory, shared_retain(held));
}

bool cloud_store_config(cloud_client *cloud, const call *caller, arena *memory, location place,
                        properties *out) {
    if (cloud == NULL || cloud->vendor_address == NULL) {
        return false;
    }
    if (claim_renewal(cloud)) {
        log_failure("renewing the store's credential", renew(cloud, caller));
    }
    const ApiVendorCredential *held = hold_store_credential(cloud, memory);
    if (held == NULL || held->expire_time_ms < clock_wall_ms() + EXPIRY_MARGIN_MS) {
        return false;
    }
    location store;
    SCOPED(status_release) status parsed = location_parse(memory, held->prefix, &store);
    *out = PROTO_MAP(memory, held, config);
    return !failed(parsed) && location_contains(store, place);
}

void cloud_drop_store_config(cloud_client *cloud) {
    LOCK_SCOPE(&cloud->mutex);
    SHARED_REPLACE(cloud->store_credential, NULL);
    cloud->renew_at_ms = clock_steady_ms() + RENEWAL_RETRY_MS;
}
