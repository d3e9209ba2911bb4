#include "lib/http/sender.h"

#include <netdb.h>
#include <netinet/in.h>
#include <strings.h>

#include "lib/service/tls.h"

/* NULL in plain text. */
static gnutls_session_t session_of(struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    return info == NULL ? NULL : info->tls_session;
}

const void *sender_offer_certificate(struct MHD_Connection *connection) {
    if (session_of(connection) == NULL) {
        return NULL;
    }
    const tls_credentials *current = tls_current();
    gnutls_credentials_set(session_of(connection), GNUTLS_CRD_CERTIFICATE, current->handle);
    gnutls_certificate_server_set_request(session_of(connection), GNUTLS_CERT_REQUEST);
    return current;
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool is_this_machine(const char *host) {
    const char *names[] = {"localhost", "localhost.", LOOPBACK_ADDRESS, "[::1]",
                           exposure_of_process()->address};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) != 0) {
            continue;
        }
        const char *port = host + length;
        if (port[0] == '\0' || (port[0] == ':' && port[1 + strspn(port + 1, "0123456789")] == 0)) {
            return true;
        }
    }
    return false;
}

/* Host gives away a page that has pointed its own name at this machine, and Origin any other. With
 * authentication the first has no token, and is refused as any stranger is. */
status sender_check(arena *memory, struct MHD_Connection *connection) {
    const char *host = header(connection, MHD_HTTP_HEADER_HOST);
    const char *origin = header(connection, MHD_HTTP_HEADER_ORIGIN);
    host = host == NULL ? "localhost" : text_trim(memory, host);
    REQUIRE(exposure_of_process()->authenticates || is_this_machine(host), PERMISSION_DENIED,
            "the Host `%s` is refused: address this server as localhost or 127.0.0.1", host);
    const char *slashes = origin == NULL ? NULL : strstr(origin, "://");
    REQUIRE(origin == NULL || (slashes != NULL && text_equal_ignoring_case(slashes + 3, host)),
            PERMISSION_DENIED, "the Origin `%s` is refused: web pages may not call this server",
            origin);
    return OK;
}

static enum MHD_Result keep_identity(void *last, UNUSED enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    if (text_equal_ignoring_case(name, exposure_of_process()->identity_header)) {
        *(const char **)last = value;
    }
    return MHD_YES;
}

static slice header_bytes(struct MHD_Connection *connection, const char *name) {
    const char *value = header(connection, name);
    return value == NULL ? (slice){0} : slice_of_text(value);
}

peer sender_describe(arena *memory, struct MHD_Connection *connection) {
    char *address = ARENA_ARRAY(memory, char, INET6_ADDRSTRLEN);
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), address, INET6_ADDRSTRLEN, NULL, 0, NI_NUMERICHOST);
    const char *identity = NULL;
    MHD_get_connection_values(connection, MHD_HEADER_KIND, keep_identity, &identity);
    gnutls_session_t session = session_of(connection);
    const char *certified = session == NULL ? NULL : tls_peer_id(memory, session);
    return peer_from(memory, address, exposure_workload(memory, address, certified, identity),
                     header_bytes(connection, MHD_HTTP_HEADER_AUTHORIZATION),
                     header_bytes(connection, "X-Request-Id"));
}

typedef struct {
    arena *memory;
    trace_headers seen;
} trace_search;

static enum MHD_Result keep_trace(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    trace_search *search = context;
    trace_note_header(search->memory, &search->seen, slice_of_text(name),
                      slice_of_text(value == NULL ? "" : value));
    return MHD_YES;
}

const trace *sender_trace(arena *memory, struct MHD_Connection *connection) {
    trace_search search = {.memory = memory};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, keep_trace, &search);
    return trace_parse(memory, search.seen);
}
