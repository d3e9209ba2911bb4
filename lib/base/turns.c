#include "lib/base/turns.h"

typedef struct {
    pthread_cond_t freed;
    size_t members; /* The holder and those who wait. */
    bool taken;
} queue;

typedef struct {
    turns *all;
    slice name;
    queue *line;
    bool holds;
} place;

static void leave(void *argument) {
    place *mine = argument;
    LOCK_SCOPE(&mine->all->lock);
    mine->line->taken = mine->line->taken && !mine->holds;
    pthread_cond_signal(&mine->line->freed);
    if (--mine->line->members == 0) {
        tree_remove(&mine->all->queues, mine->name);
    }
}

status turns_take(turns *all, const call *caller, slice name, arena *memory) {
    LOCK_SCOPE(&all->lock);
    queue *line = (queue *)tree_get(all->queues, name);
    if (line == NULL) {
        line = shared_new(sizeof *line, NULL);
        tree_put(&all->queues, name, line);
        shared_release(line);
    }
    line->members++;
    place *mine = ARENA_NEW(memory, place);
    *mine = (place){all, arena_copy(memory, name), line, false};
    arena_defer(memory, leave, mine);
    while (line->taken) {
        TRY(call_check(caller));
        call_wait(caller, &line->freed, &all->lock);
    }
    line->taken = mine->holds = true;
    return OK;
}
