/* A thread that waits for a request's answer. Those that one write answers wake each other in turn.
 * Woken all at once by the journal's thread, they would take the cores that the next write needs.
 */
#pragma once

#include "lib/base/call.h"
#include "lib/journal/request.h"

typedef struct waiter waiter;

/* Waiters that have been answered and are yet to be woken. Zeroed, it is empty. */
typedef struct {
    struct {
        waiter *first, *last;
    } chains[2];
    size_t count;
} wake_list;

struct waiter {
    journal_request request; /* Its `on_done` is waiter_note_answer. */
    wake_list *answered;
    atomic_bool is_busy; /* With other work, so that it can't pass a wake on. */

    latch gate;
    waiter *next;
};

void waiter_note_answer(journal_request *request);

/* False if the call is over first. Once its request is answered, a waiter must not go away before
 * one of these has seen it woken. */
bool waiter_wait(waiter *self, const call *caller);
void waiter_wait_until_woken(waiter *self);

void wake_all(wake_list answered);
