/* What the client and the server both need from gRPC's C core. */
#pragma once

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include "lib/base/base.h"
#include "lib/service/tls.h"

#define TOKEN_KEY "growler-service-token"
#define REASON_KEY "growler-reason"
#define STOPPING_MESSAGE "the server is stopping"

#define INTEGER_ARGUMENT(name, number) \
    { .type = GRPC_ARG_INTEGER, .key = (char *)(name), .value.integer = (number) }

/* gRPC is not built with ThreadSanitizer, which so can't see that handing it a tag comes before the
 * tag's event. These two tell it. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define TAG_SENT(tag) __tsan_release(tag)
#define TAG_RECEIVED(tag) __tsan_acquire(tag)
#else
#define TAG_SENT(tag) ((void)0)
#define TAG_RECEIVED(tag) ((void)0)
#endif

/* Counted: the library runs from the first acquire to the last release. */
void core_acquire(void);
void core_release(void);

void core_start_batch(grpc_call *handle, const grpc_op *operations, size_t count, void *tag);

/* Borrowed from the argument. */
static inline slice core_view(const grpc_slice *bytes) {
    return (slice){GRPC_SLICE_START_PTR(*bytes), GRPC_SLICE_LENGTH(*bytes)};
}

/* Both copy, since a connection can hold on to bytes after their call has ended. */
grpc_slice core_slice(slice bytes);
grpc_byte_buffer *core_message(slice bytes);

/* Moves a received message into an arena. */
slice core_take_message(arena *memory, grpc_byte_buffer **message);

/* The first value under the key, borrowed. Its data is NULL if there is none. */
slice core_find_metadata(const grpc_metadata_array *metadata, const char *key);

/* The same for the last value. */
slice core_find_last_metadata(const grpc_metadata_array *metadata, const char *key);

/* Borrowed from the argument. */
static inline grpc_ssl_pem_key_cert_pair core_key_pair(const tls_credentials *tls) {
    return (grpc_ssl_pem_key_cert_pair){(const char *)tls->key.data,
                                        (const char *)tls->certificate.data};
}
