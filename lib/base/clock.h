#pragma once

#include "lib/base/macros.h"

/* Since 1970. For timestamps; it can jump. */
int64_t clock_wall_ms(void);
/* Since an arbitrary start. For deadlines and waits. */
int64_t clock_steady_ms(void);
void clock_sleep_ms(int64_t duration_ms);
