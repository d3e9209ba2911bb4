#include "lib/http/connections.h"

#include <stdlib.h>

#include "lib/http/sender.h"

typedef struct {
    share place;
    const void *certificate; /* A shared block, or NULL. */
} tracked;

static share *place_of(struct MHD_Connection *connection) {
    tracked *self =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    return &self->place;
}

void connection_cut(void *connection) {
    shutdown(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
             SHUT_RDWR);
}

void connection_track(void *places, struct MHD_Connection *connection, void **state,
                      enum MHD_ConnectionNotificationCode event) {
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        tracked *self = TAKE(*state);
        budget_release(places, &self->place);
        shared_release(self->certificate);
        free(self);
        return;
    }
    tracked *self = *state = memory_new(sizeof *self);
    self->place = (share){.evict = connection_cut, .argument = connection};
    self->certificate = sender_offer_certificate(connection);
    budget_overdraw(places, &self->place, 1);
    /* In a burst none has waited long, and a full daemon would let no one in to evict them. */
    if (budget_used(places) > ((budget *)places)->limit * 9 / 8) {
        budget_evict_one(places);
    }
    budget_set_waiting(places, &self->place, true);
}

void connection_set_waiting(budget *places, struct MHD_Connection *connection, bool waiting) {
    budget_set_waiting(places, place_of(connection), waiting);
}
