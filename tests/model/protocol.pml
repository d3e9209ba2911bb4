/* The commit and compaction protocol. README.md says what is modelled, and
 * tools/suites/model.sh sets the bounds of each search. */

/* How often each request is sent: PLAIN, GUARDED, KEYED and READ. */
#ifndef SENDS
#define SENDS 1, 1, 0, 1
#endif
#ifndef FAULTS
#define FAULTS 2
#endif
#ifndef COMPACTORS
#define COMPACTORS 1
#endif
#ifndef COMPACTIONS
#define COMPACTIONS 1 /* At most 3. */
#endif
/* Whether a commit is appended, or uploaded with the rest of the root. */
#ifndef APPENDS
#define APPENDS true
#endif
/* Whether a compaction writes segments. One that doesn't may forget writers and keys instead. */
#ifndef SEGMENTS
#define SEGMENTS 0
#endif
#define CRASHES 1

#include "store.pml"
#include "segments.pml"
#include "replica.pml"

init {
    atomic {
        run replica(0);
        run replica(1);
        run compactor(0);
#if COMPACTORS > 1
        run compactor(1);
#endif
#if SEGMENTS
        run collector();
        run prompt_collector();
        run reader()
#endif
    }
}
