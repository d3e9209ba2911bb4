/* The result of a change that an earlier request with the same key made. */
#pragma once

#include "services/catalog/core/core.h"

/* It shows the object as it is now, or nothing if that can't be done. */
change_result replayed_result(const open_catalog *catalog, const state *current,
                              const ApiChange *change, uint64_t request_mark, reply_needs needs);
