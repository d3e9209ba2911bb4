/* When a replica may write next: after the store's least interval, and after its rivals' turns.
 * A replica that has no rival never rests. Times are by the steady clock. */
#pragma once

#include "lib/base/macros.h"

typedef struct {
    int64_t write_interval_ms; /* The store's. */
    bool was_asked;            /* Some replica has said that it is starved. */
    size_t losses;             /* In a row. */

    size_t rivals;
    int64_t rivals_seen_ms;
    size_t wins; /* Since then. */
    int64_t request_ms;
} fairness;

/* The version that it tried to replace was current at `confirmed_ms`, and `writers` have written
 * since. */
void fairness_note_loss(fairness *self, int64_t now_ms, int64_t confirmed_ms, size_t writers);

/* Takes the span of the storage request that showed the win. Returns the time of the next write. */
int64_t fairness_note_win(fairness *self, int64_t begun_ms, int64_t now_ms);

bool fairness_is_starved(const fairness *self);
