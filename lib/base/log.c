#include "lib/base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/trace.h"

static const char *service = "growler";
static FILE *audit_file;

void log_set_service(const char *name) {
    service = name;
}

static const char *const levels[] = {"info", "warning", "error"};
static size_t quiet_level_count;

status log_set_level(const char *name) {
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (text_equal_ignoring_case(name, levels[i])) {
            quiet_level_count = i;
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT, "--log-level must be info, warning or error, not `%s`", name);
}

static time_text time_now(void) {
    int64_t now_ms = clock_wall_ms();
    time_text now = clock_format_time(now_ms, "%FT%T");
    size_t length = strlen(now.text);
    (void)snprintf(now.text + length, sizeof now.text - length, ".%03dZ", (int)(now_ms % 1000));
    return now;
}

static void write_line(FILE *out, const char *level, json_t *fields) {
    const trace *context = trace_current();
    time_text now = time_now();
    json_auto_t *line = json_pack("{ss ss ss ss*}", "time", now.text, "level", level, "service",
                                  service, "trace_id", context == NULL ? NULL : context->id);
    json_object_update_new(line, fields);
    char *text = json_dumps(line, JSON_COMPACT);
    size_t length = strlen(text);
    /* One write, so that lines of several processes don't mix. */
    text[length] = '\n';
    bool written = fwrite(text, length + 1, 1, out) == 1;
    if (!written && out != stderr) {
        (void)fwrite(text, length + 1, 1, stderr);
    }
    free(text);
}

__attribute__((format(printf, 2, 0))) static void
write_message(const char *level, const char *format, va_list arguments) {
    if (text_list_has((text_list){(const char **)levels, quiet_level_count}, level)) {
        return;
    }
    char message[4 * KIB];
    (void)vsnprintf(message, sizeof message, format, arguments);
    text_repair_utf8(message);
    write_line(stderr, level, json_pack("{ss}", "message", message));
}

#define DEFINE_LEVEL(level)                       \
    void log_##level(const char *format, ...) {   \
        va_list arguments;                        \
        va_start(arguments, format);              \
        write_message(#level, format, arguments); \
        va_end(arguments);                        \
    }
DEFINE_LEVEL(info)
DEFINE_LEVEL(warning)
DEFINE_LEVEL(error)

void log_last_words(const char *format, ...) {
    char message[KIB];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *at = message; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\' || *at < ' ' || *at > '~') {
            *at = '\'';
        }
    }
    time_text now = time_now();
    (void)fprintf(stderr,
                  "{\"time\":\"%s\",\"level\":\"error\",\"service\":\"%s\",\"message\":\"%s\"}\n",
                  now.text, service, message);
}

void log_failure(const char *while_doing, status result) {
    if (failed(result)) {
        log_warning("%s: %s", while_doing, result.message);
    }
    status_release(result);
}

status log_open_audit(const char *path) {
    audit_file = path == NULL ? stderr : fopen(path, "ae");
    REQUIRE(audit_file != NULL, MISCONFIGURED, "cannot open --audit-log %s: %s", path,
            strerror(errno));
    (void)setvbuf(audit_file, NULL, _IONBF, 0);
    return OK;
}

bool log_audits(void) {
    return audit_file != NULL;
}

void log_audit(json_t *fields) {
    write_line(audit_file, "audit", fields);
}
