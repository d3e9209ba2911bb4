#include "cli/local/environment.h"

#include <fnmatch.h>
#include <sodium.h>
#include <unistd.h>

#include "lib/service/configuration.h"
#include "lib/service/service.h"

/* An allow-list, since no list of every cloud's variables would stay complete. */
static const char *const harmless_patterns[] = {
    "PATH", "HOME", "TZ", "TMPDIR", "LANG", "LC_*", "LD_LIBRARY_PATH",
    /* How to reach a store. */
    "SSL_CERT_FILE", "http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
    "no_proxy", "NO_PROXY",
    /* Sanitizers. */
    "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"};

static bool is_harmless(const char *name) {
    for (size_t i = 0; i < COUNT_OF(harmless_patterns); i++) {
        if (fnmatch(harmless_patterns[i], name, 0) == 0) {
            return true;
        }
    }
    return false;
}

static const char *random_token(arena *memory) {
    uint8_t token[32];
    randombytes_buf(token, sizeof(token));
    return text_hex(memory, SLICE_OF(token));
}

environments environment_split(arena *memory, const char *service_token) {
    environments split = {0};
    size_t whole_count = 0;
    size_t confined_count = 0;
    char *token = arena_printf(memory, SERVICE_TOKEN_VARIABLE "=%s",
                               service_token != NULL ? service_token : random_token(memory));
    split.service_token = strchr(token, '=') + 1;
    ARENA_PUSH(memory, split.whole, whole_count, token);
    ARENA_PUSH(memory, split.confined, confined_count, token);

    char **kept = environ;
    for (char **entry = environ; *entry != NULL; entry++) {
        const char *name = arena_printf(memory, "%.*s", (int)strcspn(*entry, "="), *entry);
        /* The services get their settings as flags, and `port` is not the vendor's. */
        if (!text_equal(name, SERVICE_TOKEN_VARIABLE) &&
            !configuration_owns_variable(memory, name)) {
            ARENA_PUSH(memory, split.whole, whole_count, arena_text(memory, *entry));
        }
        if (is_harmless(name)) {
            ARENA_PUSH(memory, split.confined, confined_count, *entry);
            *kept++ = *entry;
        } else {
            sodium_memzero(*entry, strlen(*entry));
        }
    }
    *kept = NULL;
    ARENA_PUSH(memory, split.whole, whole_count, NULL);
    ARENA_PUSH(memory, split.confined, confined_count, NULL);
    return split;
}
