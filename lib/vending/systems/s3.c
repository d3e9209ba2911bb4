#include "lib/vending/systems/s3.h"

#include <ctype.h>

#include "lib/cloud/endpoint.h"

#define ACCESS_KEY_ID_KEY "s3-access-key-id"
#define ENDPOINT_KEY "s3-endpoint"
#define TOKEN_ENDPOINT_KEY "s3-token-service-endpoint"
#define REGION_KEY "s3-region"
#define EXTERNAL_ID_KEY "s3-external-id"
#define TOKEN_SECONDS_KEY "s3-token-expire-in-secs"
#define PATH_STYLE_KEY "s3-path-style-access"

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

    const char *path_style = settings_get(memory, catalog, PATH_STYLE_KEY);
    out->has_path_style = path_style != NULL;
    REQUIRE(path_style == NULL || text_to_bool(path_style, &out->path_style), INVALID_ARGUMENT,
            "Invalid property `" PATH_STYLE_KEY "`: `%s` is neither true nor false", path_style);
    return OK;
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

static const provider_kind providers[] = {
    {"s3-token", .required_keys = {S3_ROLE_KEY}},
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
