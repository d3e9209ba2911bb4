#include "lib/vending/systems/oss.h"

#include "lib/vending/systems/fields.h"

#define ACCESS_KEY_ID_KEY "oss-access-key-id"
#define ENDPOINT_KEY "oss-endpoint"
#define TOKEN_ENDPOINT_KEY "oss-token-service-endpoint"
#define REGION_KEY "oss-region"
#define ROLE_KEY "oss-role-arn"
#define EXTERNAL_ID_KEY "oss-external-id"
#define TOKEN_SECONDS_KEY "oss-token-expire-in-secs"

/* The limits are those of the token service. */
enum { TOKEN_SECONDS_MIN = 900, TOKEN_SECONDS_DEFAULT = 3600, TOKEN_SECONDS_MAX = 43200 };

static const known_setting known[] = {
    {ENDPOINT_KEY, SETTING_BINDS},
    {TOKEN_ENDPOINT_KEY, SETTING_BINDS},
    {REGION_KEY, SETTING_BINDS},
    {ROLE_KEY, SETTING_BINDS},
    {ACCESS_KEY_ID_KEY, SETTING_HIDDEN},
    {OSS_SECRET_KEY, SETTING_SECRET},
    {EXTERNAL_ID_KEY, 0},
    {TOKEN_SECONDS_KEY, 0},
};

static status parse_role(arena *memory, const char *typed, const char **out) {
    REQUIRE(text_starts_with(typed, "acs:ram:"), INVALID_ARGUMENT,
            "it must be an ARN, such as acs:ram::1234567890123456:role/lake");
    return fields_parse_word(memory, typed, out);
}

status oss_settings_read(arena *memory, properties catalog, oss_settings *out) {
    *out = (oss_settings){.token_seconds = TOKEN_SECONDS_DEFAULT};
    const text_field texts[] = {
        {ACCESS_KEY_ID_KEY, fields_parse_word, &out->access_key_id},
        {ENDPOINT_KEY, oss_parse_endpoint, &out->site.endpoint},
        {TOKEN_ENDPOINT_KEY, oss_parse_endpoint, &out->token_endpoint},
        {REGION_KEY, oss_parse_region, &out->site.region},
        {ROLE_KEY, parse_role, &out->role},
        {EXTERNAL_ID_KEY, fields_parse_word, &out->external_id},
    };
    TRY(fields_read_texts(memory, catalog, texts, COUNT_OF(texts)));
    bool has_secret = settings_get(memory, catalog, OSS_SECRET_KEY) != NULL;
    REQUIRE(has_secret == (out->access_key_id != NULL), INVALID_ARGUMENT,
            "Set both `" ACCESS_KEY_ID_KEY "` and `" OSS_SECRET_KEY
            "`, or neither to use the vendor's own identity");
    return fields_read_number(memory, catalog, TOKEN_SECONDS_KEY, TOKEN_SECONDS_MIN,
                              TOKEN_SECONDS_MAX, &out->token_seconds);
}

oss_site oss_settings_site(arena *memory, const oss_settings *settings, oss_site fallback) {
    oss_site named = oss_complete_site(memory, settings->site);
    oss_site site = {settings->site.endpoint != NULL ? named.endpoint : fallback.endpoint,
                     named.region != NULL ? named.region : fallback.region};
    return oss_complete_site(memory, site);
}

static status check(arena *memory, properties catalog) {
    return oss_settings_read(memory, catalog, &(oss_settings){0});
}

static properties client_config(arena *memory, properties catalog, UNUSED location place) {
    oss_settings settings;
    SCOPED(status_release) status read = oss_settings_read(memory, catalog, &settings);
    return failed(read) ? (properties){0}
                        : oss_site_config(memory, oss_complete_site(memory, settings.site));
}

static const provider_kind providers[] = {
    {"oss-token", .required_keys = {ROLE_KEY}},
    {"oss-secret-key", .required_keys = {ACCESS_KEY_ID_KEY, OSS_SECRET_KEY},
     .hands_out_secrets = true},
};

const storage_system oss_system = {
    .scheme = "oss",
    .settings = known,
    .setting_count = COUNT_OF(known),
    .providers = providers,
    .provider_count = COUNT_OF(providers),
    .check = check,
    .client_config = client_config,
};
