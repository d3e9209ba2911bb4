/* Only the catalog judges callers. The other services pass on what theirs have shown. */
#pragma once

#include "lib/service/exposure.h"
#include "protos/growler/v1/maintenance.pb-c.h"

ApiForwardedCaller *forward_caller(arena *memory, peer from);
/* The reverse. The texts are borrowed. */
peer forwarded_caller(const ApiForwardedCaller *caller);
