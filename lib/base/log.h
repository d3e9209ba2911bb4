/* One JSON object a line, on standard error. Whatever a message holds stays inside its string.
 * A line has the id of its thread's trace (trace.h), if there is one. */
#pragma once

#include <jansson.h>

#include "lib/base/status.h"

/* Names the process in every later line. Call it before any thread starts. */
void log_set_service(const char *name);

/* Leaves out the lines below `info`, `warning` or `error`. Call it before any thread starts. */
MUST_USE status log_set_level(const char *name);

PRINTF_LIKE(1) void log_info(const char *format, ...);
PRINTF_LIKE(1) void log_warning(const char *format, ...);
PRINTF_LIKE(1) void log_error(const char *format, ...);

/* An error from a process that is about to abort. It allocates nothing, and so replaces what JSON
 * would have to escape. */
PRINTF_LIKE(1) void log_last_words(const char *format, ...);

/* Consumes a status that has nobody to go back to. A failure is logged as a warning. */
void log_failure(const char *while_doing, status result);

/* Turns the audit log on, before any thread starts. NULL means standard error. */
MUST_USE status log_open_audit(const char *path);
bool log_audits(void);
/* Takes over an object, and writes its members as a line of the level `audit`. */
void log_audit(json_t *fields);
