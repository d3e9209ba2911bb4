#include "lib/cloud/endpoint.h"

#include <ctype.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { ENDPOINT_BYTES_MAX = 512, REGION_BYTES_MAX = 63 };

/* No message repeats the text: a mistaken endpoint may hold a password. */
status endpoint_parse(arena *memory, const char *typed, const char **out) {
    char *url = arena_text(memory, text_trim(memory, typed));
    REQUIRE(strlen(url) <= ENDPOINT_BYTES_MAX, INVALID_ARGUMENT,
            "it is longer than the limit of %d bytes", ENDPOINT_BYTES_MAX);
    for (char *at = url; isalpha((uint8_t)*at); at++) {
        *at = (char)tolower((uint8_t)*at);
    }
    REQUIRE(text_starts_with(url, "http://") || text_starts_with(url, "https://"), INVALID_ARGUMENT,
            "it must begin with http:// or https://");
    char *host = strchr(url, '/') + 2;
    char *path = host + strspn(host, ALPHANUMERIC ".-_:[]");
    REQUIRE(path > host && host[0] != ':' && (path[0] == '\0' || path[0] == '/') &&
                path[strspn(path, ALPHANUMERIC ".-_~/")] == '\0',
            INVALID_ARGUMENT, "it must be like http://host:port, with no user, query or space");
    for (char *end = path + strlen(path); end > path && end[-1] == '/'; end--) {
        end[-1] = '\0';
    }
    *out = url;
    return OK;
}

status endpoint_parse_host_or_url(arena *memory, const char *typed, const char **out) {
    const char *text = text_trim(memory, typed);
    bool is_bare = strstr(text, "://") == NULL;
    return endpoint_parse(memory, is_bare ? arena_printf(memory, "https://%s", text) : text, out);
}

status endpoint_parse_region(arena *memory, const char *typed, const char **out) {
    const char *region = text_trim(memory, typed);
    size_t length = strspn(region, ALPHANUMERIC "-_");
    REQUIRE(length > 0 && length <= REGION_BYTES_MAX && region[length] == '\0', INVALID_ARGUMENT,
            "it must be a region's name, such as us-east-1");
    *out = region;
    return OK;
}

const char *endpoint_server(arena *memory, const char *url) {
    const char *slashes = strstr(url, "//");
    const char *host = slashes == NULL ? url : slashes + 2;
    return arena_printf(memory, "%.*s", (int)(host + strcspn(host, "/?") - url), url);
}

const char *endpoint_of_aws(arena *memory, const char *service, const char *region) {
    return arena_printf(memory, "https://%s.%s.amazonaws.com%s", service, region,
                        text_starts_with(region, "cn-") ? ".cn" : "");
}

bool endpoint_is_aws(arena *memory, const char *endpoint) {
    const char *authority = strchr(endpoint, '/') + 2;
    const char *host = arena_printf(memory, "%.*s", (int)strcspn(authority, ":/"), authority);
    return text_ends_with(host, ".amazonaws.com") || text_ends_with(host, ".amazonaws.com.cn");
}
