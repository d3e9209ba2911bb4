#include "lib/journal/waiter.h"

void waiter_note_answer(journal_request *request) {
    waiter *self = (waiter *)request;
    wake_list *list = self->answered;
    typeof(&list->chains[0]) chain = &list->chains[list->count++ % COUNT_OF(list->chains)];
    *(chain->first == NULL ? &chain->first : &chain->last->next) = self;
    chain->last = self;
}

static void wake_chain(waiter *first) {
    while (first != NULL) {
        waiter *rest = atomic_load(&first->is_busy) ? TAKE(first->next) : NULL;
        latch_open(&first->gate);
        first = rest;
    }
}

bool waiter_wait(waiter *self, const call *caller) {
    bool is_woken = call_await(caller, &self->gate);
    if (is_woken) {
        wake_chain(self->next);
    }
    return is_woken;
}

void waiter_wait_until_woken(waiter *self) {
    latch_wait(&self->gate);
    wake_chain(self->next);
}

void wake_all(wake_list answered) {
    for (size_t i = 0; i < COUNT_OF(answered.chains); i++) {
        wake_chain(answered.chains[i].first);
    }
}
