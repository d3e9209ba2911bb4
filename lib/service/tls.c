#include "lib/service/tls.h"

#include <gnutls/x509.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/sync.h"
#include "lib/service/exposure.h"

enum { RELOAD_MS = 1000, ID_BYTES_MAX = 2048 };

static pthread_mutex_t mutex; /* Guards the rest. */
static const tls_credentials *current;
static int64_t reload_at_ms;
static bool is_failing;

static void destroy(void *block) {
    tls_credentials *self = block;
    gnutls_certificate_free_credentials(self->handle);
    if (self->key.data != NULL) {
        gnutls_memset(self->key.data, 0, self->key.size);
    }
    gnutls_free(self->key.data);
    gnutls_free(self->certificate.data);
    gnutls_free(self->authorities.data);
}

static status load(const char *flag_name, const char *path, gnutls_datum_t *out) {
    REQUIRE(path == NULL || gnutls_load_file(path, out) == GNUTLS_E_SUCCESS, MISCONFIGURED,
            "cannot use %s %s: it cannot be read", flag_name, path);
    return OK;
}

static bool is_same(gnutls_datum_t one, gnutls_datum_t other) {
    return slice_equal((slice){one.data, one.size}, (slice){other.data, other.size});
}

status tls_reload(void) {
    const exposure *files = exposure_of_process();
    SCOPED(shared_release) tls_credentials *fresh = shared_new(sizeof *fresh, destroy);
    ASSERT(gnutls_certificate_allocate_credentials(&fresh->handle) == GNUTLS_E_SUCCESS);
    TRY(load("--tls-ca", files->authorities, &fresh->authorities));
    TRY(load("--tls-cert", files->certificate, &fresh->certificate));
    TRY(load("--tls-key", files->key, &fresh->key));
    if (current != NULL && is_same(current->authorities, fresh->authorities) &&
        is_same(current->certificate, fresh->certificate) && is_same(current->key, fresh->key)) {
        return OK;
    }
    int result = gnutls_certificate_set_x509_trust_mem(fresh->handle, &fresh->authorities,
                                                       GNUTLS_X509_FMT_PEM);
    REQUIRE(result > 0, MISCONFIGURED, "cannot use --tls-ca %s: %s", files->authorities,
            result == 0 ? "it holds no certificate" : gnutls_strerror(result));
    if (files->certificate != NULL) {
        result = gnutls_certificate_set_x509_key_mem(fresh->handle, &fresh->certificate,
                                                     &fresh->key, GNUTLS_X509_FMT_PEM);
        REQUIRE(result >= 0, MISCONFIGURED, "cannot use --tls-cert %s with --tls-key %s: %s",
                files->certificate, files->key, gnutls_strerror(result));
    }
    fresh->version = current == NULL ? 1 : current->version + 1;
    SHARED_REPLACE(current, TAKE(fresh));
    return OK;
}

const tls_credentials *tls_current(void) {
    if (exposure_of_process()->authorities == NULL) {
        return NULL;
    }
    LOCK_SCOPE(&mutex);
    if (clock_steady_ms() >= reload_at_ms) {
        reload_at_ms = clock_steady_ms() + RELOAD_MS;
        SCOPED(status_release) status reloaded = tls_reload();
        if (failed(reloaded) && !is_failing) {
            log_warning("the previous certificate stays in use: %s", reloaded.message);
        }
        is_failing = failed(reloaded);
    }
    return shared_retain(current);
}

/* A SPIFFE certificate has exactly one URI. */
static const char *only_uri(arena *memory, gnutls_x509_crt_t certificate) {
    const char *found = NULL;
    for (unsigned i = 0;; i++) {
        char name[ID_BYTES_MAX + 1] = "";
        size_t size = ID_BYTES_MAX;
        int type = gnutls_x509_crt_get_subject_alt_name(certificate, i, name, &size, NULL);
        if (type < 0) {
            return type == GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE ? found : NULL;
        }
        if (type == GNUTLS_SAN_URI) {
            if (found != NULL || !text_is_valid((slice){(const uint8_t *)name, size})) {
                return NULL;
            }
            found = arena_text(memory, name);
        }
    }
}

const char *tls_peer_id(arena *memory, gnutls_session_t session) {
    unsigned count = 0;
    unsigned faults = 0;
    const gnutls_datum_t *chain = gnutls_certificate_get_peers(session, &count);
    gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID, (uint8_t *)GNUTLS_KP_TLS_WWW_CLIENT,
                                     0};
    if (chain == NULL || gnutls_certificate_verify_peers(session, &purpose, 1, &faults) < 0 ||
        faults != 0) {
        return NULL;
    }
    gnutls_x509_crt_t leaf = NULL;
    ASSERT(gnutls_x509_crt_init(&leaf) == GNUTLS_E_SUCCESS);
    const char *uri = gnutls_x509_crt_import(leaf, chain, GNUTLS_X509_FMT_DER) < 0
                          ? NULL
                          : only_uri(memory, leaf);
    gnutls_x509_crt_deinit(leaf);
    return uri != NULL && text_starts_with(uri, "spiffe://") ? uri : NULL;
}
