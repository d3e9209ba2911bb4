/* How this process meets the network: where it listens, its certificate, and whom it believes. */
#pragma once

#include "lib/base/base.h"
#include "lib/service/flags.h"

/* As typed. What is not set is NULL. */
typedef struct {
    bool authenticates;
    const char *address;
    const char *certificate;
    const char *key;
    const char *authorities;
    const char *proxies;
    const char *identity_header;
    const char *service_ids;
} exposure;

#define LOOPBACK_ADDRESS "127.0.0.1"

/* The flags that fill `out`. The second are the part that a client has. */
flag_list exposure_flags(arena *memory, exposure *out);
flag_list exposure_client_flags(arena *memory, exposure *out);

/* Call one of them before any thread starts. The arena must last. Until then the process is on
 * loopback, in plain text. */
MUST_USE status exposure_adopt(arena *memory, exposure settings);
MUST_USE status exposure_adopt_as_client(exposure settings);
const exposure *exposure_of_process(void);

/* `HOST:PORT` of a listener that `address` names: as it is bound, and as this machine reaches it.
 */
const char *exposure_bound_at(arena *memory, const char *address, int port);
const char *exposure_reached_at(arena *memory, const char *address, int port);

/* Whether a token may be sent to the host: it is this machine, or TLS or a mesh protects the way.
 */
bool exposure_keeps_secrets_to(arena *memory, const char *host);

/* What the other end of a call has shown. */
typedef struct {
    const char *address;
    const char *authorization;        /* The header, unchecked, or NULL. */
    const char *workload;             /* Proven by a certificate or by a trusted proxy, or NULL. */
    const char *request_id;           /* `x-request-id`, or NULL. */
    struct forwarded_call *forwarded; /* NULL unless another catalog replica passed the call on. */
} peer;

/* From the headers' bytes, whose data is NULL if they are absent. */
peer peer_from(arena *memory, const char *address, const char *workload, slice authorization,
               slice request_id);

/* From the SPIFFE id of a verified certificate, and the last identity header. Both may be NULL. */
const char *exposure_workload(arena *memory, const char *peer_address, const char *certified,
                              const char *header);
bool exposure_is_service(const char *workload);
