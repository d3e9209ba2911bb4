/* What really happened, read from the bytes that reach the store, and the checks of every answer
 * against it. It shares no code with the journal but the framing. */
#pragma once

#include "tests/simulation/machine.h"

enum { ACCOUNTS = 8, OPENING_BALANCE = 100 };

/* What a client wants: to move an amount between two accounts, if the first has that much. */
typedef struct {
    int from;
    int to;
    int64_t amount;
    uint64_t position; /* Of its record, or 0. */
    bool is_refused;
} transfer;

/* One sending of a transfer. Its record carries its number. */
typedef struct {
    size_t number;
    transfer *wanted;
    uint64_t position_before; /* The root's, when it was sent. */
    bool was_forwarded;       /* So it may find its own record by its key. */
    bool has_landed;
    bool is_reported_failed;
} attempt;

attempt *truth_new_attempt(transfer *wanted);
uint64_t truth_position(void);
/* The segments that the root names now. */
size_t truth_segment_count(void);

void truth_see_write(const char *path, const process *writer, bool appends, size_t old_size);
void truth_see_removal(const char *path);

void truth_check_commit(attempt *sent, status result, uint64_t position, bool replayed);
void truth_check_read(uint64_t position_before, uint64_t position, const int64_t *balances);
