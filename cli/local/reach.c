#include "cli/local/reach.h"

#include "cli/local/supervisor.h"
#include "lib/store/layout.h"
#include "lib/vending/vending.h"

static void stop_vendor(void *services) {
    supervisor_free(services);
}

static void free_client(void *cloud) {
    cloud_client_free(cloud);
}

status reach_stores(arena *memory, reach_order order, site **out) {
    size_t count = order.stores.count;
    site *sites = *out = ARENA_ARRAY(memory, site, count);
    int *ports = ARENA_ARRAY(memory, int, count);
    supervisor *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        TRY(layout_store_url(memory, order.stores.items[i], &sites[i].url));
        if (order.reaches_table_files || !text_starts_with(sites[i].url, "file:")) {
            supervisor_settings settings = {
                .store_url = sites[i].url, .vendor_flags = order.vendor_flags, .elder = latest};
            TRY(supervisor_new(settings, &latest));
            arena_defer(memory, stop_vendor, latest);
            TRY(supervisor_start_vendor_alone(latest, &ports[i]));
        }
    }
    /* Last, as a client starts threads. */
    for (size_t i = 0; i < count; i++) {
        if (ports[i] != 0) {
            sites[i].cloud =
                arena_defer(memory, free_client,
                            cloud_client_new(exposure_reached_at(memory, NULL, ports[i]),
                                             supervisor_token(latest)));
        }
    }
    return OK;
}
