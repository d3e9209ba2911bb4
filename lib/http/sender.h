/* Who is at the other end of a libmicrohttpd connection. */
#pragma once

#include <microhttpd.h>

#include "lib/service/exposure.h"

/* For MHD_OPTION_NOTIFY_CONNECTION: gives a TLS connection the certificate of the moment. */
void sender_track_connection(void *unused, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode event);

/* Refuses what a web page might have sent. */
MUST_USE status sender_check(arena *memory, struct MHD_Connection *connection);

peer sender_describe(arena *memory, struct MHD_Connection *connection);
