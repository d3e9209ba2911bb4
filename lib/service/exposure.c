#include "lib/service/exposure.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "lib/service/tls.h"

#define ENVOY_HEADER "x-forwarded-client-cert"

enum { ADDRESS_BITS = 128, IPV4_BITS = 32 };

/* An IPv4 address is held in its IPv6 form, which is how a dual-stack socket reports it. */
typedef struct {
    struct in6_addr address;
    int64_t bits;
} network;

static exposure adopted = {.address = LOOPBACK_ADDRESS, .identity_header = ENVOY_HEADER};
static network *proxies;
static size_t proxy_count;
static text_list service_ids;

flag_list exposure_client_flags(arena *memory, exposure *out) {
    const flag flags[] = {
        {"tls-cert", "FILE", "A certificate chain in PEM. It is read again when it changes.",
         .text = &out->certificate},
        {"tls-key", "FILE", "Its private key.", .text = &out->key},
        {"tls-ca", "FILE", "The authorities that vouch for the other end.",
         .text = &out->authorities},
    };
    return flags_join(memory, (flag_list)FLAG_LIST(flags), (flag_list){0});
}

flag_list exposure_flags(arena *memory, exposure *out) {
    const flag flags[] = {
        {"auth", NULL, "Authenticates and authorises every caller.",
         .boolean = &out->authenticates},
        {"listen", "ADDRESS", "The IP address to serve on. By default, " LOOPBACK_ADDRESS ".",
         .text = &out->address},
        {"trusted-proxies", "LIST", "Addresses or networks whose identity header is believed.",
         .text = &out->proxies},
        {"identity-header", "NAME", "That header. By default, " ENVOY_HEADER ".",
         .text = &out->identity_header},
        {"service-ids", "LIST", "The SPIFFE ids of the services that may make internal calls.",
         .text = &out->service_ids},
    };
    return flags_join(memory, (flag_list)FLAG_LIST(flags), exposure_client_flags(memory, out));
}

static bool parse_address(arena *memory, const char *text, struct in6_addr *out) {
    bool is_ipv6 = strchr(text, ':') != NULL;
    return inet_pton(AF_INET6, is_ipv6 ? text : arena_printf(memory, "::ffff:%s", text), out) == 1;
}

static status parse_network(arena *memory, const char *typed, network *out) {
    text_list parts = text_split(memory, typed, '/');
    int64_t width = strchr(typed, ':') != NULL ? ADDRESS_BITS : IPV4_BITS;
    int64_t bits = width;
    REQUIRE(parts.count <= 2 && parse_address(memory, parts.items[0], &out->address) &&
                (parts.count == 1 || text_to_int64(parts.items[1], &bits)) && bits > 0 &&
                bits <= width,
            MISCONFIGURED,
            "--trusted-proxies: `%s` is not an address or a network, such as 10.1.0.0/16", typed);
    out->bits = bits + ADDRESS_BITS - width;
    return OK;
}

static bool network_has(network range, struct in6_addr address) {
    for (int64_t bit = 0; bit < range.bits; bit++) {
        if ((range.address.s6_addr[bit / 8] ^ address.s6_addr[bit / 8]) & (0x80 >> (bit % 8))) {
            return false;
        }
    }
    return true;
}

static bool is_loopback(const struct in6_addr *address) {
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

bool exposure_keeps_secrets_to(arena *memory, const char *host) {
    struct in6_addr address;
    return adopted.certificate != NULL || proxy_count > 0 ||
           text_equal_ignoring_case(host, "localhost") ||
           (parse_address(memory, host, &address) && is_loopback(&address));
}

static status check_address(arena *memory, const exposure *settings) {
    struct in6_addr address;
    REQUIRE(parse_address(memory, settings->address, &address), MISCONFIGURED,
            "--listen: `%s` is not an IP address", settings->address);
    if (is_loopback(&address)) {
        return OK;
    }
    REQUIRE(settings->authenticates, MISCONFIGURED,
            "--listen %s needs --auth: without authentication, Growler serves only loopback",
            settings->address);
    REQUIRE(settings->certificate != NULL || proxy_count > 0, MISCONFIGURED,
            "--listen %s needs --tls-cert, or in a mesh --trusted-proxies: tokens must not cross "
            "a network in plain text",
            settings->address);
    return OK;
}

status exposure_adopt_as_client(exposure settings) {
    REQUIRE((settings.certificate == NULL) == (settings.key == NULL), MISCONFIGURED,
            "give both --tls-cert and --tls-key, or neither");
    REQUIRE(settings.certificate == NULL || settings.authorities != NULL, MISCONFIGURED,
            "--tls-cert needs --tls-ca, which vouches for the other end");
    adopted.certificate = settings.certificate;
    adopted.key = settings.key;
    adopted.authorities = settings.authorities;
    return settings.authorities == NULL ? OK : tls_reload();
}

status exposure_adopt(arena *memory, exposure settings) {
    text_list ranges = text_split_list(memory, settings.proxies == NULL ? "" : settings.proxies);
    proxies = ARENA_ARRAY(memory, network, ranges.count);
    for (proxy_count = 0; proxy_count < ranges.count; proxy_count++) {
        TRY(parse_network(memory, ranges.items[proxy_count], &proxies[proxy_count]));
    }
    service_ids = text_split_list(memory, settings.service_ids == NULL ? "" : settings.service_ids);
    settings.address =
        text_trim(memory, settings.address == NULL ? LOOPBACK_ADDRESS : settings.address);
    char *header = arena_text(memory, settings.identity_header == NULL ? ENVOY_HEADER
                                                                       : settings.identity_header);
    for (char *at = header; *at != '\0'; at++) {
        *at = (char)tolower((uint8_t)*at);
    }
    settings.identity_header = header;
    REQUIRE(settings.authorities == NULL || settings.certificate != NULL, MISCONFIGURED,
            "--tls-ca needs --tls-cert and --tls-key");
    TRY(check_address(memory, &settings));
    adopted = settings;
    return exposure_adopt_as_client(settings);
}

const exposure *exposure_of_process(void) {
    return &adopted;
}

const char *exposure_bound_at(arena *memory, const char *address, int port) {
    return strchr(address, ':') != NULL ? arena_printf(memory, "[%s]:%d", address, port)
                                        : arena_printf(memory, "%s:%d", address, port);
}

const char *exposure_reached_at(arena *memory, const char *address, int port) {
    bool is_any = address == NULL || address[strspn(address, "0.:")] == '\0';
    return exposure_bound_at(memory, is_any ? LOOPBACK_ADDRESS : address, port);
}

/* Envoy gives `By=…;Subject="…";URI=…` for each hop, with commas between. The last hop is the one
 * that the trusted proxy itself checked, and a client may have written the others. As in a
 * certificate, two URIs name nobody. */
static const char *last_envoy_uri(arena *memory, const char *header) {
    const char *found = NULL;
    size_t count = 0;
    const char *field = header;
    bool is_quoted = false;
    for (const char *at = header;; at++) {
        if (is_quoted && at[0] == '\\' && at[1] != '\0') {
            at++;
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at == '\0' || (!is_quoted && (*at == ';' || *at == ','))) {
            const char *pair =
                text_trim(memory, arena_printf(memory, "%.*s", (int)(at - field), field));
            found = text_starts_with(pair, "URI=spiffe://") ? pair + strlen("URI=") : found;
            count += text_starts_with(pair, "URI=");
            if (*at == '\0') {
                return is_quoted || count != 1 ? NULL : found;
            }
            count = *at == ',' ? 0 : count;
            found = *at == ',' ? NULL : found;
            field = at + 1;
        }
    }
}

const char *exposure_workload(arena *memory, const char *peer_address, const char *certified,
                              const char *header) {
    struct in6_addr address;
    bool is_proxy = false;
    for (size_t i = 0; i < proxy_count && parse_address(memory, peer_address, &address); i++) {
        is_proxy = is_proxy || network_has(proxies[i], address);
    }
    if (!is_proxy) {
        return certified;
    }
    if (text_is_empty(header) || !text_is_valid(slice_of_text(header))) {
        return NULL;
    }
    return text_equal(adopted.identity_header, ENVOY_HEADER) ? last_envoy_uri(memory, header)
                                                             : text_trim(memory, header);
}

peer peer_from(arena *memory, const char *address, const char *workload, slice authorization,
               slice request_id) {
    enum { REQUEST_ID_BYTES_MAX = 128 };
    peer from = {.address = address, .workload = workload};
    /* Not taken for no header, or an engine that mangled its user's would act as itself. */
    if (authorization.data != NULL) {
        from.authorization = authorization.size > 0 && text_is_valid(authorization)
                                 ? arena_text_from(memory, authorization)
                                 : "invalid";
    }
    if (request_id.size > 0 && request_id.size <= REQUEST_ID_BYTES_MAX &&
        text_is_valid(request_id)) {
        from.request_id = arena_text_from(memory, request_id);
    }
    return from;
}

bool exposure_is_service(const char *workload) {
    return workload != NULL && text_list_has(service_ids, workload);
}
