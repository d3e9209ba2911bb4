#pragma once

#include "lib/base/macros.h"

/* Since 1970. For timestamps; it can jump. */
int64_t clock_wall_ms(void);
/* Since an arbitrary start. For deadlines and waits. */
int64_t clock_steady_ms(void);
/* The same clock, for measuring. */
int64_t clock_steady_us(void);
void clock_sleep_ms(int64_t duration_ms);

typedef struct {
    char text[48];
} time_text;

/* To the second, in UTC, by a pattern of strftime. */
time_text clock_format_time(int64_t wall_ms, const char *pattern);
/* RFC 3339, such as 2030-01-31T12:00:00.250Z, to the second. */
MUST_USE bool clock_parse_time(const char *text, int64_t *wall_ms);
