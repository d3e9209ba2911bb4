/* Keeps cloud secrets, which arrive in the environment, to the vendor. */
#pragma once

#include "lib/base/base.h"

/* Each is in the form of `environ`, and holds the same service token. */
typedef struct {
    char **whole;    /* For the vendor. */
    char **confined; /* Only variables that are known to be no cloud's. */
    const char *service_token;
} environments;

/* Copies this process's environment, and erases from it whatever `confined` lacks, so that
 * /proc/<pid>/environ shows no secret either. Call it before any thread starts.
 * The token is random if `service_token` is NULL. */
environments environment_split(arena *memory, const char *service_token);
