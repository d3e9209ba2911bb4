/* Locations, endpoints, percent-encoding, routes, names, and the settings that hold them. */
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/cloud/azure/place.h"
#include "lib/cloud/endpoint.h"
#include "lib/cloud/oss/oss_request.h"
#include "lib/http/route.h"
#include "lib/http/uri.h"
#include "lib/naming/naming.h"
#include "lib/store/layout.h"
#include "lib/vending/account.h"
#include "tests/fuzz/fuzz.h"

static bool parse_location(arena *memory, const char *text, location *out) {
    if (!accepted_as_argument(location_parse(memory, text, out))) {
        return false;
    }
    const char *spelling = location_format(memory, *out);
    CHECK(!text_has_control(spelling) && !text_ends_with(out->path, "/"));
    CHECK(strstr(arena_printf(memory, "%s/", out->path), "/../") == NULL);
    location again;
    if (strlen(spelling) + strlen("/child") <= LOCATION_BYTES_MAX) {
        CHECK_OK(location_parse(memory, spelling, &again));
        CHECK_TEXT(location_format(memory, again), spelling);
        CHECK(location_contains(*out, again) && location_contains(again, *out));
    }
    if (text_equal(out->scheme, AZURE_SCHEME)) {
        azure_blob_endpoint(memory, NULL, azure_place_of(memory, *out));
        accepted_as_argument(azure_check_folder(*out));
    }
    accepted_as_argument(layout_check_folder(text));
    accepted(settings_parse_scope(memory, text, &again));
    return true;
}

static void try_locations(arena *memory, slice input) {
    const char **lines = fuzz_lines(memory, input, 2);
    location outer;
    location inner;
    if (parse_location(memory, lines[0], &outer) && parse_location(memory, lines[1], &inner)) {
        size_t length = strlen(outer.path);
        CHECK(!location_contains(outer, inner) ||
              (strncmp(outer.path, inner.path, length) == 0 && strchr("/", inner.path[length])));
        CHECK(location_overlaps(outer, inner) == location_overlaps(inner, outer));
    }
}

static void try_endpoint(arena *memory, slice input) {
    static status (*const parsers[])(arena *, const char *, const char **) = {
        endpoint_parse,      endpoint_parse_host_or_url, endpoint_parse_region,
        azure_parse_account, oss_parse_region,           oss_parse_endpoint};
    const char *typed = fuzz_lines(memory, input, 1)[0];
    const char *url = NULL;
    endpoint_server(memory, typed);
    if (accepted(endpoint_parse(memory, typed, &url))) {
        endpoint_is_aws(memory, url);
    }
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        const char *parsed = NULL;
        const char *again = NULL;
        if (accepted(parsers[i](memory, typed, &parsed))) {
            CHECK(!text_has_control(parsed));
            CHECK_OK(parsers[i](memory, parsed, &again));
            CHECK_TEXT(again, parsed);
        }
    }
}

/* A request's target is bytes, which need not be UTF-8. */
static void try_target(arena *memory, slice input) {
    static const char pattern[] = "namespaces/{namespace}/tables/{table}";
    const char *target = arena_text_from(memory, input);
    const char *decoded = NULL;
    if (accepted_as_argument(uri_decode(memory, target, URI_PLUS_IS_SPACE, &decoded))) {
        CHECK(text_is_valid(slice_of_text(decoded)));
        const char *again = NULL;
        CHECK_OK(uri_decode(memory, uri_encode(memory, decoded, URI_KEEP_SLASH), URI_PLUS_IS_SPACE,
                            &again));
        CHECK_TEXT(again, decoded);
    }
    accepted_as_argument(uri_decode_query(memory, target, &(properties){0}));
    text_list segments = route_segments(memory, target);
    if (route_matches(pattern, segments)) {
        CHECK_INT(segments.count, 4);
        CHECK(route_begins_with(pattern, segments.items[0]));
        CHECK_TEXT(route_capture(pattern, segments, "{table}"), segments.items[3]);
    }
}

static void try_name(arena *memory, slice input) {
    const char **lines = fuzz_lines(memory, input, 2);
    ApiObjectName *name = NULL;
    if (accepted_as_argument(object_name_parse(memory, "lake", lines[0], lines[1], &name))) {
        ApiObjectName *again = NULL;
        CHECK_OK(object_name_parse(memory, "lake", object_type_word(name->type),
                                   object_full_name(memory, "lake", name), &again));
        CHECK(proto_equal(&name->base, &again->base));
    }
    accepted_as_argument(privilege_parse(memory, lines[0], &(ApiPrivilege){0}));
    text_nearest(lines[0], (text_list){lines + 1, 1});
}

static void try_value(arena *memory, slice input) {
    const char *text = arena_text_from(memory, input);
    uuid id;
    int64_t number = 0;
    if (uuid_parse(text, &id)) {
        CHECK(text_equal_ignoring_case(uuid_format(id).text, text));
    }
    if (text_to_int64(text, &number)) {
        CHECK_INT(number, strtoll(text, NULL, 10));
    }
    CHECK(!clock_parse_time(text, &number) || text[0] != '\0');
}

/* A location, then a catalog's properties, with keys and values on lines in turn. */
static void try_settings(arena *memory, slice input) {
    static const char catalog[] = "0b1f3c52-7d0e-4a47-9a43-5c2f6e8d1a90";
    const char **lines = fuzz_lines(memory, input, 1);
    properties all = fuzz_pairs(memory, lines + 1);
    location place;
    cloud_account account;
    if (accepted(vending_check_properties(all)) &&
        accepted(settings_parse_scope(memory, lines[0], &place)) &&
        accepted(account_for_location(memory, catalog, all, place, &account))) {
        const storage_system *system = system_for_scheme(place.scheme);
        if (system != NULL && system->client_config != NULL) {
            system->client_config(memory, account.settings, place);
        }
    }
}

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {{'l', try_locations}, {'e', try_endpoint},
                                          {'t', try_target},    {'n', try_name},
                                          {'v', try_value},     {'s', try_settings}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

void fuzz_make_seeds(UNUSED arena *memory) {
    static const char *const seeds[] = {
        "ls3a://Bucket/a//b/\ns3://bucket/a//b/c",
        "lfile://localhost/a/b\n/a/b/../c",
        "lwasbs://c@acct.blob.core.windows.net/p.\nhdfs://node:8020/p",
        "eHTTPS://s3.eu-west-1.amazonaws.com:443/base/",
        "eoss-cn-hangzhou.aliyuncs.com",
        "ehttp://[::1]:9000",
        "tnamespaces/a%1Fb/tables/%C3%A9+t/",
        "ta=1&b=%2F&c",
        "ncolumn\nmain.a:b.t.c.d",
        "nmetalake\nlake",
        "nselect_table\nselect_tables",
        "v0b1f3c52-7d0e-4a47-9a43-5c2f6e8d1a90",
        "v -9223372036854775808 ",
        "v2026-01-02T03:04:05.678Z",
    };
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_seed_text(seeds[i]);
    }
    fuzz_seed_text("ss3://b/t\ncredential-providers\ns3-token,s3-token:x\ns3-role-arn\n"
                   "arn:aws:iam::123456789012:role/r\ns3-region\neu-west-1\nx.s3-role-arn\n"
                   "arn:aws:iam::123456789012:role/x\nx.locations\ns3://"
                   "b\ncredential-cache-expire-ratio\n0.5");
    fuzz_seed_text("sabfss://c@a.dfs.core.windows.net/t\ncredential-providers\nadls-token\n"
                   "azure-storage-account-name\na");
    fuzz_seed_text("sgs://b/t\ncredential-providers\ngcs-token\ncredential-cache-max-size\n9");
    fuzz_seed_text(
        "soss://b/t\ncredential-providers\noss-token\noss-region\ncn-hangzhou\noss-role-arn\n"
        "acs:ram::1:role/r");
    fuzz_seed_text("shdfs://c/t\ncredential-providers\nnone");
}
