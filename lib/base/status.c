#include "lib/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/log.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

/* Percent-encoded, and again in the details, a message must fit gRPC's 8 KiB of metadata. */
enum { MESSAGE_BYTES_MAX = 1500 };

char *status_message(const char *format, ...) {
    char text[MESSAGE_BYTES_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_repair_utf8(text);
    return memory_copy_text(text);
}

status status_wrap(status cause, const char *format, ...) {
    if (!failed(cause)) {
        return cause;
    }
    char context[MESSAGE_BYTES_MAX / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    status wrapped = {cause.reason, status_message("%s: %s", context, cause.message)};
    status_release(cause);
    return wrapped;
}

status status_copy(status original) {
    return failed(original) ? (status){original.reason, memory_copy_text(original.message)} : OK;
}

void status_release(status result) {
    free(result.message);
}

void assertion_failed(const char *condition, const char *file, int line) {
    log_last_words("%s:%d: assertion failed: %s", file, line, condition);
    abort();
}
