/* Turns a storage request into a signed Azure request. The vendor does this with its keys, and the
 * other services with the SAS that it gave them. */
#pragma once

#include "lib/cloud/azure/signature.h"

/* A storage request with this header renames a staged blob to its location. The value is the uuid
 * that was given to azure_staged_location, so that no other blob can be named as the source. */
#define AZURE_RENAME_HEADER "x-ms-rename-source"

location azure_staged_location(arena *memory, location target, const char *id);

typedef struct {
    const char *endpoint; /* NULL for Azure's own. */
    const char *sas;      /* If it is not NULL, it stands in for the key. */
    azure_key key;
    bool is_hierarchical; /* It matters to a listing that a delegation key signs. */
} azure_signer;

/* The request can reach only the blob at its location or, if it is a listing, the names below that
 * location. Anything that could reach further is INVALID_ARGUMENT.
 *
 * A delegation key cannot sign a request, so it gives a brief SAS for that one blob and kind of
 * access. On a flat account, the least that lists a folder is one that lists the container. */
MUST_USE status azure_sign(arena *memory, const azure_signer *signer,
                           const storage_request *request, int64_t time_ms, signed_request *out);

/* How far a signature is dated back, for a server whose clock is behind. */
enum { AZURE_CLOCK_SKEW_MS = 5 * 60 * 1000 };

bool azure_is_plain_http(const char *endpoint);
