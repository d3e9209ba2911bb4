/* SCOPED(close) int file = open(...); */
#pragma once

#include <unistd.h>

static inline void close_at(const int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
}
