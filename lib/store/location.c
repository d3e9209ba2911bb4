#include "lib/store/location.h"

#include <ctype.h>

static const struct {
    const char *alias;
    const char *scheme;
} aliases[] = {
    {"s3a", "s3"},     {"s3n", "s3"},     {"gcs", "gs"},
    {"abfs", "abfss"}, {"wasb", "abfss"}, {"wasbs", "abfss"},
};

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

static const char *const azure_domains[] = {"core.windows.net", "core.usgovcloudapi.net",
                                            "core.chinacloudapi.cn"};

static const char *lower_case(arena *memory, slice spelt) {
    char *text = arena_text_from(memory, spelt);
    for (char *at = text; *at != '\0'; at++) {
        *at = (char)tolower((uint8_t)*at);
    }
    return text;
}

static const char *canonical_scheme(arena *memory, slice spelt) {
    const char *scheme = lower_case(memory, spelt);
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (text_equal(scheme, aliases[i].alias)) {
            return aliases[i].scheme;
        }
    }
    return scheme;
}

/* A file system ignores empty segments; in an object's key they count. */
static status parse_path(arena *memory, const char *path, bool is_file_system, const char **out) {
    if (strstr(path, "/.") == NULL && strstr(path, "//") == NULL && !text_ends_with(path, "/") &&
        path[0] != '.') {
        *out = arena_text(memory, path);
        return OK;
    }
    text_list segments = text_split(memory, path, '/');
    size_t kept = 0;
    for (size_t i = 0; i < segments.count; i++) {
        const char *segment = segments.items[i];
        REQUIRE(!text_equal(segment, ".") && !text_equal(segment, ".."), INVALID_ARGUMENT,
                "it has a `%s` segment", segment);
        if (i == 0 || !is_file_system || segment[0] != '\0') {
            segments.items[kept++] = segment;
        }
    }
    while (kept > 0 && segments.items[kept - 1][0] == '\0') {
        kept--;
    }
    *out = text_join(memory, (text_list){segments.items, kept}, "/");
    return OK;
}

/* Only the spellings that are known to mean one container pass: any other might be a second name
 * for a place that is taken, or a host that must not be sent a token. */
static status settle_azure(arena *memory, location *place) {
    const char *container = lower_case(memory, slice_of_text(place->authority));
    const char *at_sign = container + strspn(container, LOWER_CASE_AND_DIGITS "-");
    const char *account = at_sign + (*at_sign == '@');
    const char *host = account + strspn(account, LOWER_CASE_AND_DIGITS);
    bool has_parts = at_sign > container && account > at_sign && host > account &&
                     (text_starts_with(host, ".dfs.") || text_starts_with(host, ".blob."));
    REQUIRE(has_parts, INVALID_ARGUMENT,
            "on Azure it must be like abfss://container@account.dfs.core.windows.net/path");
    const char *domain = strchr(host + 1, '.') + 1;
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(azure_domains); i++) {
        is_known = is_known || text_equal(domain, azure_domains[i]);
    }
    REQUIRE(is_known, INVALID_ARGUMENT, "its host must end in one of: %s",
            text_join(memory, (text_list){(const char **)azure_domains, COUNT_OF(azure_domains)},
                      ", "));
    REQUIRE(strstr(place->path, "//") == NULL && strchr(place->path, '\\') == NULL,
            INVALID_ARGUMENT, "it holds `//` or `\\`, which Azure may read as `/`");
    place->authority =
        arena_printf(memory, "%.*s.dfs.%s", (int)(host - container), container, domain);
    return OK;
}

static status parse(arena *memory, const char *text, location *out) {
    REQUIRE(strlen(text) <= LOCATION_BYTES_MAX, LIMIT_EXCEEDED,
            "it is longer than the limit of %d bytes", LOCATION_BYTES_MAX);
    REQUIRE(!text_has_control(text), INVALID_ARGUMENT, "it holds a control character");
    *out = (location){.scheme = "file", .authority = ""};
    const char *rest = text;
    if (text[0] != '/') {
        size_t length =
            strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
        REQUIRE(length > 0 && text_starts_with(text + length, ":/"), INVALID_ARGUMENT,
                "it is neither a URL, such as s3://bucket/prefix, nor an absolute path");
        out->scheme = canonical_scheme(memory, (slice){(const uint8_t *)text, length});
        rest = text + length + 1;
        if (text_starts_with(rest, "//")) {
            length = strcspn(rest + 2, "/");
            out->authority = arena_text_from(memory, (slice){(const uint8_t *)rest + 2, length});
            rest += 2 + length;
        }
    }
    bool is_file = text_equal(out->scheme, "file");
    if (is_file && text_equal_ignoring_case(out->authority, "localhost")) {
        out->authority = "";
    }
    REQUIRE(!is_file || out->authority[0] == '\0', INVALID_ARGUMENT,
            "it names the host `%s`; a local folder is written file:///path", out->authority);
    bool is_file_system = is_file || text_equal(out->scheme, "hdfs");
    REQUIRE(is_file_system || out->authority[0] != '\0', INVALID_ARGUMENT, "it names no bucket");
    TRY(parse_path(memory, rest, is_file_system, &out->path));
    return text_equal(out->scheme, "abfss") ? settle_azure(memory, out) : OK;
}

status location_parse(arena *memory, const char *text, location *out) {
    return status_wrap(parse(memory, text, out), "Invalid location `%s`", text);
}

const char *location_format(arena *memory, location place) {
    return arena_printf(memory, "%s://%s%s", place.scheme, place.authority, place.path);
}

bool location_contains(location outer, location inner) {
    if (!text_equal(outer.scheme, inner.scheme) ||
        !text_equal_ignoring_case(outer.authority, inner.authority) ||
        !text_starts_with(inner.path, outer.path)) {
        return false;
    }
    char next = inner.path[strlen(outer.path)];
    return next == '\0' || next == '/';
}

bool location_overlaps(location left, location right) {
    return location_contains(left, right) || location_contains(right, left);
}

const char *location_join(arena *memory, const char *folder, const char *name) {
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/') {
        length--;
    }
    return TEXT_CONCAT(
        memory, arena_text_from(memory, slice_part(slice_of_text(folder), 0, length)), "/", name);
}
