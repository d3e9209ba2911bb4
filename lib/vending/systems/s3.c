#include "lib/vending/systems/s3.h"

#include <ctype.h>

#include "lib/cloud/endpoint.h"
#include "lib/vending/systems/s3_policy.h"

#define ACCESS_KEY_ID_KEY "s3-access-key-id"
#define ENDPOINT_KEY "s3-endpoint"
#define TOKEN_ENDPOINT_KEY "s3-token-service-endpoint"
#define REGION_KEY "s3-region"
#define EXTERNAL_ID_KEY "s3-external-id"
#define TOKEN_SECONDS_KEY "s3-token-expire-in-secs"
#define PATH_STYLE_KEY "s3-path-style-access"
#define KMS_KEY "s3-kms-key-arn"

/* The limits are those of STS. */
enum { TOKEN_SECONDS_MIN = 900, TOKEN_SECONDS_DEFAULT = 3600, TOKEN_SECONDS_MAX = 43200 };

static const known_setting known[] = {
    {ENDPOINT_KEY, SETTING_BINDS},
    {TOKEN_ENDPOINT_KEY, SETTING_BINDS},
    {REGION_KEY, SETTING_BINDS},
    {S3_ROLE_KEY, SETTING_BINDS},
    {ACCESS_KEY_ID_KEY, SETTING_HIDDEN},
    {S3_SECRET_KEY, SETTING_SECRET},
    {EXTERNAL_ID_KEY, 0},
    {TOKEN_SECONDS_KEY, 0},
    {PATH_STYLE_KEY, 0},
    {KMS_KEY, 0},
    {S3_IDENTITY_FILE_KEY, 0},
    {S3_ALLOW_UNSCOPED_KEY, 0},
};

static status parse_word(UNUSED arena *memory, const char *typed, const char **out) {
    for (const char *at = typed; *at != '\0'; at++) {
        REQUIRE(isgraph((uint8_t)*at), INVALID_ARGUMENT, "it must be ASCII, with no spaces");
    }
    *out = typed;
    return OK;
}

static status parse_role(arena *memory, const char *typed, const char **out) {
    REQUIRE(text_starts_with(typed, "arn:") && text_split(memory, typed, ':').count >= 3,
            INVALID_ARGUMENT, "it must be an ARN, such as arn:aws:iam::123456789012:role/lake");
    return parse_word(memory, typed, out);
}

/* It goes into a policy, which would expand a wildcard or a variable, and knows no alias. */
static status parse_kms_key(arena *memory, const char *typed, const char **out) {
    text_list parts = text_split(memory, typed, ':');
    REQUIRE(parts.count == 6 && text_equal(parts.items[0], "arn") &&
                text_equal(parts.items[2], "kms") && text_starts_with(parts.items[5], "key/") &&
                strpbrk(typed, "*?$") == NULL,
            INVALID_ARGUMENT,
            "it must be one key's ARN, such as arn:aws:kms:us-east-1:123456789012:key/ID");
    return parse_word(memory, typed, out);
}

static status read_switch(arena *memory, properties catalog, const char *key, bool *out) {
    const char *typed = settings_get(memory, catalog, key);
    REQUIRE(typed == NULL || text_to_bool(typed, out), INVALID_ARGUMENT,
            "Invalid property `%s`: `%s` is neither true nor false", key, typed);
    return OK;
}

static status read_texts(arena *memory, properties catalog, s3_settings *out) {
    const struct {
        const char *key;
        status (*parse)(arena *memory, const char *typed, const char **out);
        const char **value;
    } texts[] = {
        {ACCESS_KEY_ID_KEY, parse_word, &out->access_key_id},
        {ENDPOINT_KEY, endpoint_parse, &out->endpoint},
        {TOKEN_ENDPOINT_KEY, endpoint_parse, &out->token_endpoint},
        {REGION_KEY, endpoint_parse_region, &out->region},
        {S3_ROLE_KEY, parse_role, &out->role},
        {EXTERNAL_ID_KEY, parse_word, &out->external_id},
        {KMS_KEY, parse_kms_key, &out->kms_key},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *typed = settings_get(memory, catalog, texts[i].key);
        if (typed != NULL) {
            TRY(status_wrap(texts[i].parse(memory, typed, texts[i].value), "Invalid property `%s`",
                            texts[i].key));
        }
    }
    return OK;
}

status s3_settings_read(arena *memory, properties catalog, s3_settings *out) {
    *out = (s3_settings){.token_seconds = TOKEN_SECONDS_DEFAULT};
    TRY(read_texts(memory, catalog, out));
    bool has_secret = settings_get(memory, catalog, S3_SECRET_KEY) != NULL;
    REQUIRE(has_secret == (out->access_key_id != NULL), INVALID_ARGUMENT,
            "Set both `" ACCESS_KEY_ID_KEY "` and `" S3_SECRET_KEY
            "`, or neither to use the vendor's own identity");

    const char *seconds = settings_get(memory, catalog, TOKEN_SECONDS_KEY);
    REQUIRE(seconds == NULL || (text_to_int64(seconds, &out->token_seconds) &&
                                out->token_seconds >= TOKEN_SECONDS_MIN &&
                                out->token_seconds <= TOKEN_SECONDS_MAX),
            INVALID_ARGUMENT,
            "Invalid property `" TOKEN_SECONDS_KEY "`: `%s` is not a whole number from %d to %d",
            seconds, TOKEN_SECONDS_MIN, TOKEN_SECONDS_MAX);

    out->has_path_style = settings_get(memory, catalog, PATH_STYLE_KEY) != NULL;
    TRY(read_switch(memory, catalog, PATH_STYLE_KEY, &out->path_style));
    return read_switch(memory, catalog, S3_ALLOW_UNSCOPED_KEY, &out->allows_unscoped_token);
}

s3_site s3_settings_site(arena *memory, const s3_settings *settings, const char *endpoint,
                         const char *region) {
    s3_site site = {
        .endpoint = settings->endpoint != NULL ? settings->endpoint : endpoint,
        .region = settings->region != NULL ? settings->region : region,
        .path_style = settings->path_style,
    };
    /* Few servers outside AWS have a host name for each bucket. */
    if (!settings->has_path_style) {
        site.path_style = site.endpoint != NULL && !endpoint_is_aws(memory, site.endpoint);
    }
    return site;
}

static status check(arena *memory, properties catalog) {
    s3_settings settings;
    return s3_settings_read(memory, catalog, &settings);
}

static properties client_config(arena *memory, properties catalog, UNUSED location place) {
    s3_settings settings;
    SCOPED(status_release) status read = s3_settings_read(memory, catalog, &settings);
    if (failed(read)) {
        return (properties){0};
    }
    s3_site site = s3_settings_site(memory, &settings, NULL, NULL);
    return s3_site_config(memory, &site);
}

static status check_token_scope(arena *memory, properties catalog, text_list locations) {
    s3_settings settings;
    const char *policy = NULL;
    TRY(s3_settings_read(memory, catalog, &settings));
    TRY(s3_policy(memory, &settings, locations, true, &policy));
    return s3_policy(memory, &settings, locations, false, &policy);
}

static status check_signing_scope(arena *memory, UNUSED properties catalog, text_list locations) {
    for (size_t i = 0; i < locations.count; i++) {
        location place;
        TRY(location_parse(memory, locations.items[i], &place));
        REQUIRE(!s3_is_express(place.authority), INVALID_ARGUMENT,
                "Invalid location `%s`: `" S3_SIGNING_PROVIDER "` does not serve S3 Express, "
                "whose clients open sessions for themselves",
                locations.items[i]);
    }
    return OK;
}

static const provider_kind providers[] = {
    {"s3-token", .required_keys = {S3_ROLE_KEY}, .check_scope = check_token_scope},
    {S3_IRSA_PROVIDER, .check_scope = check_token_scope},
    {"s3-secret-key", .required_keys = {ACCESS_KEY_ID_KEY, S3_SECRET_KEY},
     .hands_out_secrets = true},
    {S3_SIGNING_PROVIDER, .check_scope = check_signing_scope},
};

const storage_system s3_system = {
    .scheme = "s3",
    .settings = known,
    .setting_count = COUNT_OF(known),
    .providers = providers,
    .provider_count = COUNT_OF(providers),
    .refresh_key = "client.refresh-credentials-endpoint",
    .check = check,
    .client_config = client_config,
};
