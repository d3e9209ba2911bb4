#include "lib/vending/systems/azure.h"

#include <ctype.h>

#include "lib/cloud/azure/file_io.h"
#include "lib/cloud/endpoint.h"
#include "lib/vending/systems/fields.h"

#define ENDPOINT_KEY "azure-storage-endpoint"
#define AUTHORITY_KEY "azure-authority-host"
#define TENANT_KEY "azure-tenant-id"
#define CLIENT_KEY "azure-client-id"
#define TOKEN_SECONDS_KEY "adls-token-expire-in-secs"

/* A delegation key outlives two tokens, and may live for seven days. */
enum { TOKEN_SECONDS_DEFAULT = 3600, TOKEN_SECONDS_MAX = 3 * 24 * 3600 };

static const known_setting known[] = {
    {AZURE_ACCOUNT_NAME_KEY, SETTING_BINDS},
    {ENDPOINT_KEY, SETTING_BINDS},
    {AUTHORITY_KEY, SETTING_BINDS},
    {TENANT_KEY, SETTING_BINDS},
    {CLIENT_KEY, SETTING_BINDS},
    {AZURE_CLIENT_SECRET_KEY, SETTING_SECRET},
    {AZURE_ACCOUNT_KEY_KEY, SETTING_SECRET},
    {TOKEN_SECONDS_KEY, 0},
    {AZURE_UNSCOPED_KEY, 0},
};

status azure_parse_id(arena *memory, const char *typed, const char **out) {
    const char *id = text_trim(memory, typed);
    for (const char *at = id; *at != '\0'; at++) {
        REQUIRE(isalnum((uint8_t)*at) || (at > id && strchr(".-", *at) != NULL), INVALID_ARGUMENT,
                "it must be a GUID or a domain's name");
    }
    *out = id;
    return OK;
}

status azure_settings_read(arena *memory, properties catalog, azure_settings *out) {
    *out = (azure_settings){.token_seconds = TOKEN_SECONDS_DEFAULT};
    const text_field texts[] = {
        {AZURE_ACCOUNT_NAME_KEY, azure_parse_account, &out->account},
        {ENDPOINT_KEY, endpoint_parse, &out->endpoint},
        {AUTHORITY_KEY, endpoint_parse_host_or_url, &out->authority_host},
        {TENANT_KEY, azure_parse_id, &out->tenant_id},
        {CLIENT_KEY, azure_parse_id, &out->client_id},
    };
    TRY(fields_read_texts(memory, catalog, texts, COUNT_OF(texts)));
    out->has_account_key = settings_get(memory, catalog, AZURE_ACCOUNT_KEY_KEY) != NULL;
    bool has_secret = settings_get(memory, catalog, AZURE_CLIENT_SECRET_KEY) != NULL;
    REQUIRE(has_secret == (out->tenant_id != NULL) && has_secret == (out->client_id != NULL),
            INVALID_ARGUMENT,
            "Set all of `" TENANT_KEY "`, `" CLIENT_KEY "` and `" AZURE_CLIENT_SECRET_KEY
            "`, or none to use the vendor's own identity");
    REQUIRE(out->account != NULL || !(has_secret || out->has_account_key || out->endpoint != NULL),
            INVALID_ARGUMENT,
            "Set `" AZURE_ACCOUNT_NAME_KEY
            "` to the account that the key, the client secret or `" ENDPOINT_KEY "` is for");
    TRY(fields_read_number(memory, catalog, TOKEN_SECONDS_KEY, 1, TOKEN_SECONDS_MAX,
                           &out->token_seconds));
    return fields_read_switch(memory, catalog, AZURE_UNSCOPED_KEY, &out->allows_unscoped_token);
}

status azure_settings_check_account(const azure_settings *settings, azure_place place) {
    REQUIRE(settings->account == NULL || text_equal(settings->account, place.account),
            INVALID_ARGUMENT,
            "the location is in the storage account `%s`, but `" AZURE_ACCOUNT_NAME_KEY
            "` is `%s`; for a second account, list a named provider such as `adls-token:%s`",
            place.account, settings->account, place.account);
    return OK;
}

status azure_outermost(arena *memory, text_list locations, location *out) {
    location *all = ARENA_ARRAY(memory, location, locations.count);
    size_t widest = 0;
    for (size_t i = 0; i < locations.count; i++) {
        TRY(location_parse(memory, locations.items[i], &all[i]));
        widest = location_contains(all[i], all[widest]) ? i : widest;
    }
    for (size_t i = 0; i < locations.count; i++) {
        REQUIRE(location_contains(all[widest], all[i]), INVALID_ARGUMENT,
                "Invalid location `%s`: a credential of `adls-token` covers one directory, and "
                "this is not within `%s`",
                locations.items[i], locations.items[widest]);
    }
    *out = all[widest];
    return OK;
}

static status check_locations(arena *memory, properties catalog, text_list locations) {
    azure_settings settings;
    TRY(azure_settings_read(memory, catalog, &settings));
    for (size_t i = 0; i < locations.count; i++) {
        const char *url = locations.items[i];
        location place;
        TRY(location_parse(memory, url, &place));
        TRY(status_wrap(azure_check_folder(place), "Invalid location `%s`", url));
        TRY(status_wrap(azure_settings_check_account(&settings, azure_place_of(memory, place)),
                        "Invalid location `%s`", url));
    }
    return OK;
}

static status check_one_directory(arena *memory, properties catalog, text_list locations) {
    TRY(check_locations(memory, catalog, locations));
    return azure_outermost(memory, locations, &(location){0});
}

static status check(arena *memory, properties catalog) {
    return azure_settings_read(memory, catalog, &(azure_settings){0});
}

static properties client_config(arena *memory, properties catalog, location place) {
    azure_settings settings;
    SCOPED(status_release) status read = azure_settings_read(memory, catalog, &settings);
    azure_place parts = azure_place_of(memory, place);
    bool applies =
        !failed(read) && settings.endpoint != NULL && text_equal(settings.account, parts.account);
    return applies ? azure_site_config(memory, settings.endpoint, parts) : (properties){0};
}

static const provider_kind providers[] = {
    {"adls-token", .check_scope = check_one_directory},
    {"azure-account-key", .required_keys = {AZURE_ACCOUNT_NAME_KEY, AZURE_ACCOUNT_KEY_KEY},
     .hands_out_secrets = true, .check_scope = check_locations},
};

const storage_system azure_system = {
    .scheme = AZURE_SCHEME,
    .settings = known,
    .setting_count = COUNT_OF(known),
    .providers = providers,
    .provider_count = COUNT_OF(providers),
    .refresh_key = "adls.refresh-credentials-endpoint",
    .check = check,
    .client_config = client_config,
};
