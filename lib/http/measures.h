/* The server's metrics, and its answer to /metrics. */
#pragma once

#include "lib/http/server.h"

/* `began_us` is from clock_steady_us(). */
void measure_request(const char *method, const http_server_reply *reply, int64_t began_us);

/* Calls must not overlap. */
void answer_scrape(arena *memory, http_server_reply *reply);
