/* The process's certificate and authorities. Only a set that GnuTLS has accepted is ever in use, so
 * files that are caught in the middle of a renewal do no harm. */
#pragma once

#include <gnutls/gnutls.h>

#include "lib/base/base.h"

/* A shared block. */
typedef struct {
    size_t version;                          /* From 1. It grows when the files change. */
    gnutls_certificate_credentials_t handle; /* For libmicrohttpd. */
    /* For gRPC: PEM, with a NUL after it. A client may have only the first. */
    gnutls_datum_t authorities;
    gnutls_datum_t certificate;
    gnutls_datum_t key;
} tls_credentials;

/* Reads the files that the process's exposure names. After a failure, those before stay in use. */
MUST_USE status tls_reload(void);

/* A new reference to the latest that could be read. They are at most a second old.
 * NULL in plain text. */
MUST_USE const tls_credentials *tls_current(void);

/* The SPIFFE id of the client's certificate, if it has one and an authority vouches for it. */
const char *tls_peer_id(arena *memory, gnutls_session_t session);
