#include "fleet/member.h"

static void write_metric(Buffer *out, const char *name, const char *type, const char *help,
                         double value)
{
    buffer_add_format(out, "# HELP animd_fleet_%s %s\n# TYPE animd_fleet_%s %s\n", name, help, name,
                      type);
    buffer_add_format(out, "animd_fleet_%s %.15g\n", name, value);
}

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
    write_metric(out, "worlds", "gauge", "The fleet's worlds on this daemon", worlds);
    write_metric(out, "lease_seconds", "gauge", "What is left of the lease",
                 until > now ? (double)(until - now) * 1e-9 : 0);
    write_metric(out, "unstored_event_bytes", "gauge", "Events that JetStream does not have yet",
                 (double)unstored);
    write_metric(out, "saves_total", "counter", "Saves that were stored", (double)member->saves);
    write_metric(out, "failed_saves_total", "counter", "Saves that were not",
                 (double)member->failed_saves);
    write_metric(out, "recoveries_total", "counter", "Worlds resumed from a lost daemon's save",
                 (double)member->recoveries);
}
