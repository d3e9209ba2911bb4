#include "lib/journal/fairness.h"

enum {
    LOSSES_THAT_STARVE = 3,
    REQUEST_MS_MAX = 1000, /* One slow request must not bring a long rest. */
    RECENT_MS = 1000,
    /* For a rival to replay a frame and build its own. One that had to ask may be slow at that. */
    THINKING_MS = 3,
    ASKED_THINKING_MS = 100,
};

/* A rival may just have begun a write that is doomed. It then reads, and writes again. */
static int64_t turn_ms(const fairness *self) {
    return 3 * self->request_ms + 2 * self->write_interval_ms + THINKING_MS;
}

static bool is_recent(const fairness *self, int64_t then_ms, int64_t now_ms) {
    return now_ms - then_ms <= RECENT_MS + 8 * turn_ms(self);
}

void fairness_note_loss(fairness *self, int64_t now_ms, int64_t confirmed_ms, size_t writers) {
    self->losses++;
    /* Whoever wrote while this replica was idle may be long gone. */
    if (self->losses > 1 || is_recent(self, confirmed_ms, now_ms)) {
        self->rivals = MAX(writers, self->wins == 0 ? self->rivals : 0);
        self->rivals_seen_ms = now_ms;
        self->wins = 0;
    }
}

int64_t fairness_note_win(fairness *self, int64_t begun_ms, int64_t now_ms) {
    self->request_ms = MIN(now_ms - begun_ms, REQUEST_MS_MAX);
    self->losses = 0;
    self->wins++;
    /* Rivals that leave their turns unused get fewer, and then none. */
    bool is_due = (self->wins == 1 || self->wins == 4 || self->wins == 16) &&
                  is_recent(self, self->rivals_seen_ms, now_ms);
    int64_t rest_ms = is_due ? (int64_t)self->rivals * turn_ms(self) : 0;
    if (self->was_asked) {
        rest_ms = MAX(rest_ms, turn_ms(self) + ASKED_THINKING_MS);
        self->was_asked = false;
    }
    /* The store counts from when the write took effect, and the next must travel there too. */
    return MAX(now_ms + rest_ms, now_ms - self->request_ms / 2 + self->write_interval_ms);
}

bool fairness_is_starved(const fairness *self) {
    return self->losses >= LOSSES_THAT_STARVE;
}
