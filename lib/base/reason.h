/* Every way that a call can fail. The names are part of the API, and docs/api.md lists them. */
#pragma once

/* gRPC's canonical codes, by their numbers. */
typedef enum {
    CODE_OK = 0,
    CODE_CANCELLED = 1,
    CODE_UNKNOWN = 2,
    CODE_INVALID_ARGUMENT = 3,
    CODE_DEADLINE_EXCEEDED = 4,
    CODE_NOT_FOUND = 5,
    CODE_ALREADY_EXISTS = 6,
    CODE_PERMISSION_DENIED = 7,
    CODE_RESOURCE_EXHAUSTED = 8,
    CODE_FAILED_PRECONDITION = 9,
    CODE_ABORTED = 10,
    CODE_OUT_OF_RANGE = 11,
    CODE_UNIMPLEMENTED = 12,
    CODE_INTERNAL = 13,
    CODE_UNAVAILABLE = 14,
    CODE_DATA_LOSS = 15,
    CODE_UNAUTHENTICATED = 16,
} canonical_code;

/* Only COMMIT_STATE_UNKNOWN may follow a write that has landed or may still land. */
#define REASONS(X)                             \
    X(INVALID_ARGUMENT, INVALID_ARGUMENT)      \
    X(LIMIT_EXCEEDED, INVALID_ARGUMENT)        \
    X(REQUEST_ID_REUSED, INVALID_ARGUMENT)     \
    X(PROPERTY_CONFLICT, INVALID_ARGUMENT)     \
    X(METALAKE_NOT_FOUND, NOT_FOUND)           \
    X(CATALOG_NOT_FOUND, NOT_FOUND)            \
    X(NAMESPACE_NOT_FOUND, NOT_FOUND)          \
    X(TABLE_NOT_FOUND, NOT_FOUND)              \
    X(VIEW_NOT_FOUND, NOT_FOUND)               \
    X(FILESET_NOT_FOUND, NOT_FOUND)            \
    X(MODEL_NOT_FOUND, NOT_FOUND)              \
    X(MODEL_VERSION_NOT_FOUND, NOT_FOUND)      \
    X(DEFINITION_NOT_FOUND, NOT_FOUND)         \
    X(COLUMN_NOT_FOUND, NOT_FOUND)             \
    X(API_KEY_NOT_FOUND, NOT_FOUND)            \
    X(FILE_NOT_FOUND, NOT_FOUND)               \
    X(SERVICE_NOT_FOUND, NOT_FOUND)            \
    X(NOTHING_TO_REMOVE, NOT_FOUND)            \
    X(ALREADY_EXISTS, ALREADY_EXISTS)          \
    X(NOT_EMPTY, FAILED_PRECONDITION)          \
    X(MISCONFIGURED, FAILED_PRECONDITION)      \
    X(UNSUPPORTED_FORMAT, FAILED_PRECONDITION) \
    X(REQUIREMENT_FAILED, ABORTED)             \
    X(STALE_CHECKPOINT, ABORTED)               \
    X(POSITION_TOO_OLD, OUT_OF_RANGE)          \
    X(UNAUTHENTICATED, UNAUTHENTICATED)        \
    X(PERMISSION_DENIED, PERMISSION_DENIED)    \
    X(UNIMPLEMENTED, UNIMPLEMENTED)            \
    X(CANCELLED, CANCELLED)                    \
    X(DEADLINE_EXCEEDED, DEADLINE_EXCEEDED)    \
    X(OVERLOADED, UNAVAILABLE)                 \
    X(CONTENDED, UNAVAILABLE)                  \
    X(SERVICE_UNAVAILABLE, UNAVAILABLE)        \
    X(STORAGE_UNAVAILABLE, UNAVAILABLE)        \
    X(STORAGE_THROTTLED, UNAVAILABLE)          \
    X(CREDENTIALS_UNAVAILABLE, UNAVAILABLE)    \
    X(STORAGE_REFUSED, FAILED_PRECONDITION)    \
    X(COMMIT_STATE_UNKNOWN, UNKNOWN)           \
    X(STORE_DAMAGED, DATA_LOSS)                \
    X(INTERNAL, INTERNAL)

#define REASON_ENUMERATOR(name, code) REASON_##name,
typedef enum { REASON_NONE, REASONS(REASON_ENUMERATOR) } reason;
#undef REASON_ENUMERATOR

/* "TABLE_NOT_FOUND" for REASON_TABLE_NOT_FOUND. */
const char *reason_name(reason why);
/* REASON_NONE for a name that this release doesn't know. */
reason reason_from_name(const char *name);
canonical_code reason_code(reason why);
