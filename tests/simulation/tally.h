/* How often the rare things happened. Many runs without one of them would prove little. */
#pragma once

#include "lib/base/macros.h"

#define TALLIES(X)                                              \
    X(COMMITTED, "commits acknowledged")                        \
    X(REFUSED, "commits refused for what they asked")           \
    X(UNKNOWN, "commits with an unknown outcome")               \
    X(REPLAYED, "retries answered from their key")              \
    X(KEY_FORGOTTEN, "retries whose key was too old")           \
    X(WRITER_FORGOTTEN, "writes whose writer was forgotten")    \
    X(READ, "reads of every table")                             \
    X(APPEND, "appends")                                        \
    X(SWAP, "replacements")                                     \
    X(LOST_REPLY, "writes whose reply was lost")                \
    X(LANDED_LATE, "writes that landed late")                   \
    X(THROTTLED, "throttled requests")                          \
    X(CONFLICT, "409s")                                         \
    X(TORN, "torn appends")                                     \
    X(FORWARDED, "commits answered by a peer")                  \
    X(DECLINED, "commits that a peer declined")                 \
    X(FORWARD_LOST, "forwarded commits that were lost")         \
    X(FORWARD_REPLY_LOST, "peers' replies that were lost")      \
    X(LATE_COPY, "forwarded commits that arrived late")         \
    X(PEER_DIED, "forwarded commits whose peer died")           \
    X(DOUBT_SETTLED, "forwarded commits settled by their key")  \
    X(CRASH, "crashes")                                         \
    X(PAUSE, "pauses")                                          \
    X(LONG_PAUSE, "pauses of an hour or more")                  \
    X(GENERATION, "compactions")                                \
    X(SAME_LENGTH, "compactions that ended at the same length") \
    X(REBASED, "folds installed after a later roll")            \
    X(LOG_SEGMENT, "log segments written")                      \
    X(TABLE_SEGMENT, "table segments written")                  \
    X(KEY_SEGMENT, "key segments written")                      \
    X(SEGMENT_DELETED, "segments collected")                    \
    X(SEGMENT_MISSED, "reads of a segment that had been collected")

#define TALLY_ENUMERATOR(name, text) TALLY_##name,
enum { TALLIES(TALLY_ENUMERATOR) TALLY_COUNT };

/* In memory that all runs share. */
extern _Atomic uint64_t *tallies;
#define TALLY(name) ((void)tallies[TALLY_##name]++)
