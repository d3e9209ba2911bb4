#include "lib/cloud/endpoint.h"
#include "lib/cloud/hdfs/site.h"
#include "lib/store/location.h"

/* A name node's keys end in `.<name service>.<its id>`, `.<name service>` or nothing. */
typedef struct {
    const char *name; /* "" for the cluster of a site with no name services. */
    text_list suffixes;
} cluster;

typedef struct {
    arena *memory;
    const hadoop_site *site;
    const char *default_authority; /* Of fs.defaultFS, or NULL if that is not HDFS. */
} lookup;

static const char *get(lookup in, const char *key, const char *suffix) {
    return hadoop_site_get(in.memory, in.site, arena_printf(in.memory, "%s%s", key, suffix));
}

static text_list get_list(lookup in, const char *key, const char *suffix) {
    const char *value = get(in, key, suffix);
    return text_split_list(in.memory, value == NULL ? "" : value);
}

static cluster cluster_named(lookup in, const char *name) {
    cluster found = {.name = name};
    const char *suffix = name[0] == '\0' ? "" : arena_printf(in.memory, ".%s", name);
    text_list ids = get_list(in, "dfs.ha.namenodes", suffix);
    for (size_t i = 0; i < MAX(ids.count, 1); i++) {
        ARENA_PUSH(in.memory, found.suffixes.items, found.suffixes.count,
                   ids.count == 0 ? suffix
                                  : arena_printf(in.memory, "%s.%s", suffix, ids.items[i]));
    }
    return found;
}

/* Where `host[:port]` has its colon, or its end. An IPv6 host is in brackets. */
static const char *port_part(const char *address) {
    const char *bracket = strchr(address, ']');
    return strchrnul(bracket == NULL ? address : bracket, ':');
}

static const char *with_port(lookup in, const char *address) {
    return port_part(address)[0] == '\0' ? arena_printf(in.memory, "%s:8020", address) : address;
}

/* NULL if there is none. */
static const char *rpc_address(lookup in, const char *suffix) {
    const char *address = get(in, "dfs.namenode.rpc-address", suffix);
    return address == NULL && suffix[0] == '\0' ? in.default_authority : address;
}

static bool is_named(lookup in, cluster candidate, const char *authority) {
    bool named = text_equal_ignoring_case(candidate.name, authority);
    for (size_t i = 0; !named && i < candidate.suffixes.count; i++) {
        const char *address = rpc_address(in, candidate.suffixes.items[i]);
        named = address != NULL &&
                text_equal_ignoring_case(with_port(in, address), with_port(in, authority));
    }
    return named;
}

static status web_endpoint(lookup in, const char *suffix, const char **out) {
    const char *policy = get(in, "dfs.http.policy", "");
    bool secure = policy != NULL && !text_equal_ignoring_case(policy, "HTTP_ONLY");
    const char *key = secure ? "dfs.namenode.https-address" : "dfs.namenode.http-address";
    const char *address = get(in, key, suffix);
    address = address != NULL ? address : get(in, key, "");
    address = address != NULL ? address : secure ? "0.0.0.0:9871" : "0.0.0.0:9870";
    if (text_starts_with(address, "0.0.0.0:")) { /* It listens everywhere, so also at this host. */
        const char *rpc = rpc_address(in, suffix);
        REQUIRE(rpc != NULL, MISCONFIGURED, "Hadoop's configuration has no `%s%s`", key, suffix);
        address =
            arena_printf(in.memory, "%.*s%s", (int)(port_part(rpc) - rpc), rpc, port_part(address));
    }
    const char *url = arena_printf(in.memory, "%s://%s", secure ? "https" : "http", address);
    return status_as(REASON_MISCONFIGURED, status_wrap(endpoint_parse(in.memory, url, out),
                                                       "Hadoop's `%s%s` is invalid", key, suffix));
}

static const char *default_authority(arena *memory, const hadoop_site *site) {
    const char *url = hadoop_site_get(memory, site, "fs.defaultFS");
    url = url != NULL ? url : hadoop_site_get(memory, site, "fs.default.name");
    location place;
    SCOPED(status_release) status parsed = location_parse(memory, url == NULL ? "" : url, &place);
    bool is_hdfs =
        !failed(parsed) && text_equal(place.scheme, "hdfs") && place.authority[0] != '\0';
    return is_hdfs ? place.authority : NULL;
}

status hadoop_site_name_nodes(arena *memory, const hadoop_site *site, const char *authority,
                              text_list *out) {
    lookup in = {memory, site, default_authority(memory, site)};
    authority = authority[0] != '\0' ? authority : in.default_authority;
    REQUIRE(authority != NULL, MISCONFIGURED,
            "the location names no cluster, and Hadoop's `fs.defaultFS` is not an hdfs:// URL");
    text_list names = get_list(in, "dfs.nameservices", "");
    ARENA_PUSH(memory, names.items, names.count, "");
    *out = (text_list){0};
    for (size_t i = 0; i < names.count; i++) {
        cluster candidate = cluster_named(in, names.items[i]);
        if (!is_named(in, candidate, authority)) {
            continue;
        }
        *out = (text_list){ARENA_ARRAY(memory, const char *, candidate.suffixes.count),
                           candidate.suffixes.count};
        for (size_t j = 0; j < out->count; j++) {
            TRY(web_endpoint(in, candidate.suffixes.items[j], &out->items[j]));
        }
        return OK;
    }
    return FAIL(MISCONFIGURED,
                "Hadoop's configuration does not know the cluster `%s`: it is not in "
                "`dfs.nameservices`, `dfs.namenode.rpc-address` or `fs.defaultFS`",
                authority);
}
