/* The catalog and the compactor allocate with jemalloc. A commit makes and frees hundreds of small
 * blocks, on different threads, and glibc's malloc spends a quarter of the commit's time on them.
 * The vendor keeps glibc's, which it wipes. */
#include <jemalloc/jemalloc.h>

/* Small caches, as there may be a thousand threads. Free pages go back within two seconds, also
 * when the process is idle. */
const char *malloc_conf = "narenas:4,tcache_max:4096,tcache_nslots_small_max:64,"
                          "background_thread:true,max_background_threads:1,dirty_decay_ms:2000";
