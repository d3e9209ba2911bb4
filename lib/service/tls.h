/* The process's certificate and authorities for GnuTLS, which is what libmicrohttpd speaks. */
#pragma once

#include <gnutls/gnutls.h>

#include "lib/base/base.h"

/* A shared block. */
typedef struct {
    gnutls_certificate_credentials_t handle;
} tls_credentials;

/* Reads the files that the process's exposure names. After a failure, those before stay in use. */
MUST_USE status tls_reload(void);

/* A new reference to the latest that could be read. They are at most a second old. */
MUST_USE const tls_credentials *tls_current(void);

/* The SPIFFE id of the client's certificate, if it has one and an authority vouches for it. */
const char *tls_peer_id(arena *memory, gnutls_session_t session);
