#include "net/metrics.h"
#include "fleet/member.h"

void member_write_metrics(Extension *extension, Buffer *out)
{
    Member *member = CONTAINER_OF(extension, Member, extension);
    uint64_t until = member->lease.until, now = clock_now();
    size_t unstored = 0;
    uv_mutex_lock(&member->lock);
    int worlds = member->tenants.count;
    for (int i = 0; i < worlds; i++)
        unstored += member->tenants.items[i]->unstored;
    uv_mutex_unlock(&member->lock);
    metrics_add(out, (Metric){"animd_fleet_worlds", "gauge", "The fleet's worlds on this daemon"},
                worlds);
    metrics_add(out, (Metric){"animd_fleet_lease_seconds", "gauge", "What is left of the lease"},
                until > now ? (double)(until - now) * 1e-9 : 0);
    metrics_add(out,
                (Metric){"animd_fleet_unstored_event_bytes", "gauge",
                         "Events that JetStream does not have yet"},
                (double)unstored);
    metrics_add(out, (Metric){"animd_fleet_saves_total", "counter", "Saves that were stored"},
                (double)member->saves);
    metrics_add(out, (Metric){"animd_fleet_failed_saves_total", "counter", "Saves that were not"},
                (double)member->failed_saves);
    metrics_add(out,
                (Metric){"animd_fleet_recoveries_total", "counter",
                         "Worlds resumed from a lost daemon's save"},
                (double)member->recoveries);
}
