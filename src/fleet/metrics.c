/* The fleet's part of /metrics. */
#include "net/metrics.h"
#include "fleet/node.h"

void fleet_node_write_metrics(Extension *extension, Buffer *out)
{
    FleetNode *node = CONTAINER_OF(extension, FleetNode, extension);
    uint64_t until = node->lease.until, now = clock_now();
    size_t unstored = 0;
    uv_mutex_lock(&node->lock);
    int worlds = node->owned_worlds.count;
    for (int i = 0; i < worlds; i++)
        unstored += node->owned_worlds.items[i]->unstored;
    uv_mutex_unlock(&node->lock);
    metrics_add(out, (Metric){"animd_fleet_worlds", "gauge", "The fleet's worlds on this daemon"},
                worlds);
    metrics_add(out, (Metric){"animd_fleet_lease_seconds", "gauge", "What is left of the lease"},
                until > now ? (double)(until - now) * 1e-9 : 0);
    metrics_add(out,
                (Metric){"animd_fleet_unstored_event_bytes", "gauge",
                         "Events that JetStream does not have yet"},
                (double)unstored);
    metrics_add(out, (Metric){"animd_fleet_saves_total", "counter", "Saves that were stored"},
                (double)node->saves);
    metrics_add(out, (Metric){"animd_fleet_failed_saves_total", "counter", "Saves that were not"},
                (double)node->failed_saves);
    metrics_add(out,
                (Metric){"animd_fleet_recoveries_total", "counter",
                         "Worlds resumed from a lost daemon's save"},
                (double)node->recoveries);
}
