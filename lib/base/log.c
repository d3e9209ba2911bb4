#include "lib/base/log.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

static const char *service = "growler";

void log_set_service(const char *name) {
    service = name;
}

__attribute__((format(printf, 2, 0))) static void write_line(const char *level, const char *format,
                                                             va_list arguments) {
    char message[4 * KIB];
    (void)vsnprintf(message, sizeof message, format, arguments);
    text_repair_utf8(message);

    int64_t now_ms = clock_wall_ms();
    time_text seconds = clock_format_time(now_ms, "%FT%T");

    json_auto_t *line = json_pack("{s:o,s:s,s:s,s:s}", "time",
                                  json_sprintf("%s.%03dZ", seconds.text, (int)(now_ms % 1000)),
                                  "level", level, "service", service, "message", message);
    char *text = json_dumps(line, JSON_COMPACT);
    (void)fprintf(stderr, "%s\n", text);
    free(text);
}

#define DEFINE_LEVEL(level)                     \
    void log_##level(const char *format, ...) { \
        va_list arguments;                      \
        va_start(arguments, format);            \
        write_line(#level, format, arguments);  \
        va_end(arguments);                      \
    }
DEFINE_LEVEL(info)
DEFINE_LEVEL(warning)
DEFINE_LEVEL(error)

void log_failure(const char *while_doing, status result) {
    if (failed(result)) {
        log_warning("%s: %s", while_doing, result.message);
    }
    status_release(result);
}
