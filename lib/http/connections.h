/* Keeps room for new connections, by closing those that have waited longest for a request. Only the
 * daemon's thread calls these. */
#pragma once

#include <microhttpd.h>

#include "lib/service/budget.h"

/* For MHD_OPTION_NOTIFY_CONNECTION, with a budget of connections. */
void connection_track(void *places, struct MHD_Connection *connection, void **state,
                      enum MHD_ConnectionNotificationCode event);

/* A connection can lose its place except while a handler has its request. */
void connection_set_waiting(budget *places, struct MHD_Connection *connection, bool waiting);

/* The daemon then finds it closed, and ends its exchange. */
void connection_cut(void *connection);
