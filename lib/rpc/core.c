#include "lib/rpc/core.h"

#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <pthread.h>
#include <stdlib.h>

#include "lib/base/log.h"

/* Releases that have this header log through Abseil, or are about to, which C cannot redirect. */
#if __has_include(<grpc/credentials.h>)
static void redirect_log(void) {}
#else
#include <grpc/support/log.h>

static void write_log_line(gpr_log_func_args *line) {
    (line->severity == GPR_LOG_SEVERITY_ERROR ? log_error : log_info)("gRPC: %s:%d: %s", line->file,
                                                                      line->line, line->message);
}

static void redirect_log(void) {
    gpr_set_log_function(write_log_line);
}
#endif

/* The variable is the one control of gRPC's log that all its releases share. A user's value wins.
 */
static void tame_log(void) {
    setenv("GRPC_VERBOSITY", "NONE", 0);
    redirect_log();
}

void core_acquire(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tame_log);
    grpc_init();
}

void core_release(void) {
    grpc_shutdown_blocking();
}

void core_start_batch(grpc_call *handle, const grpc_op *operations, size_t count, void *tag) {
    TAG_SENT(tag);
    ASSERT(grpc_call_start_batch(handle, operations, count, tag, NULL) == GRPC_CALL_OK);
}

grpc_slice core_slice(slice bytes) {
    return grpc_slice_from_copied_buffer((const char *)bytes.data, bytes.size);
}

grpc_byte_buffer *core_message(slice bytes) {
    grpc_slice copy = core_slice(bytes);
    grpc_byte_buffer *message = grpc_raw_byte_buffer_create(&copy, 1);
    grpc_slice_unref(copy);
    return message;
}

slice core_take_message(arena *memory, grpc_byte_buffer **message) {
    uint8_t *bytes = ARENA_ARRAY(memory, uint8_t, grpc_byte_buffer_length(*message));
    size_t size = 0;
    grpc_byte_buffer_reader reader;
    ASSERT(grpc_byte_buffer_reader_init(&reader, *message));
    for (grpc_slice *piece = NULL; grpc_byte_buffer_reader_peek(&reader, &piece);) {
        slice part = core_view(piece);
        if (part.size > 0) {
            memcpy(bytes + size, part.data, part.size);
            size += part.size;
        }
    }
    grpc_byte_buffer_reader_destroy(&reader);
    grpc_byte_buffer_destroy(TAKE(*message));
    return (slice){bytes, size};
}

slice core_find_metadata(const grpc_metadata_array *metadata, const char *key) {
    slice wanted = slice_of_text(key);
    for (size_t i = 0; i < metadata->count; i++) {
        if (slice_equal(core_view(&metadata->metadata[i].key), wanted)) {
            return core_view(&metadata->metadata[i].value);
        }
    }
    return (slice){0};
}

slice core_find_last_metadata(const grpc_metadata_array *metadata, const char *key) {
    for (size_t i = metadata->count; i-- > 0;) {
        if (slice_equal(core_view(&metadata->metadata[i].key), slice_of_text(key))) {
            return core_view(&metadata->metadata[i].value);
        }
    }
    return (slice){0};
}
