/* The count of the requests that this process turned away for want of room, on either port. */
#pragma once

#include "lib/base/reason.h"

/* For every request, with how it ended. */
void overload_note(reason outcome);
