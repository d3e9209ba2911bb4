#include "lib/base/clock.h"

#include <errno.h>
#include <string.h>
#include <time.h>

static int64_t read_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_wall_ms(void) {
    return read_us(CLOCK_REALTIME) / 1000;
}

int64_t clock_steady_ms(void) {
    return read_us(CLOCK_MONOTONIC) / 1000;
}

int64_t clock_steady_us(void) {
    return read_us(CLOCK_MONOTONIC);
}

void clock_sleep_ms(int64_t duration_ms) {
    struct timespec left = {duration_ms / 1000, duration_ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

time_text clock_format_time(int64_t wall_ms, const char *pattern) {
    time_text formatted = {{0}};
    struct tm utc = {0};
    gmtime_r(&(time_t){wall_ms / 1000}, &utc);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    (void)strftime(formatted.text, sizeof formatted.text, pattern, &utc);
#pragma GCC diagnostic pop
    return formatted;
}

bool clock_parse_time(const char *text, int64_t *wall_ms) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest == NULL || strptime(rest + strspn(rest, ".0123456789"), "%z", &parts) == NULL) {
        return false;
    }
    long zone_seconds = parts.tm_gmtoff;
    *wall_ms = ((int64_t)timegm(&parts) - zone_seconds) * 1000;
    return true;
}
