/* Prints commits as they come: a row for each object, or a line of JSON for each commit. */
#pragma once

#include "lib/base/base.h"
#include "protos/growler/v1/event.pb-c.h"

enum { EVENT_COLUMN_COUNT = 6 };

typedef struct {
    bool wants_json;
    const char *catalog; /* What to call the catalog itself. */
    /* They only grow, so that later rows line up with those already printed. */
    size_t widths[EVENT_COLUMN_COUNT];
    bool has_headings;
} event_printer;

/* In the order given. They have left the process when it returns. */
MUST_USE status print_events(event_printer *self, ApiEvent *const *events, size_t count);
