#include "stream/view_log.h"

#include <string.h>

void view_log_free(ViewLog *log)
{
    for (int i = 0; i < log->rosters.count; i++)
        free(log->rosters.items[i].actors.items);
    free(log->rosters.items);
    free(log->spare.actors.items);
}

/* Its memory serves the next roster. */
static void drop_roster(ViewLog *log, int index)
{
    Roster *roster = &log->rosters.items[index];
    free(log->spare.actors.items);
    log->spare = *roster;
    memmove(roster, roster + 1, sizeof *roster * (size_t)(--log->rosters.count - index));
}

static bool is_unchanged(const Roster *roster, const SelectedActors *members, const Tier *tiers)
{
    bool same = roster->actors.count == members->count;
    for (int i = 0; same && i < MAX_TIERS; i++)
        same = roster->tiers[i].rate == tiers[i].rate;
    for (int i = 0; same && i < members->count; i++)
        same = roster->actors.items[i].id == members->items[i].id &&
               roster->actors.items[i].own_id == members->items[i].own_id &&
               roster->actors.items[i].tier == members->items[i].tier;
    return same;
}

void view_log_add(ViewLog *log, Selector *selector, int64_t tick, int64_t oldest)
{
    while (log->rosters.count && log->rosters.items[log->rosters.count - 1].tick >= tick)
        drop_roster(log, log->rosters.count - 1);
    while (log->rosters.count > 1 && log->rosters.items[1].tick <= oldest)
        drop_roster(log, 0);
    const SelectedActors *members = selector_update(selector);
    const Tier *tiers = selector_selection(selector)->tiers;
    if (is_unchanged(view_log_at(log, tick), members, tiers))
        return;
    Roster roster = log->spare;
    log->spare = (Roster){0};
    roster.tick = tick;
    roster.actors.count = 0;
    memcpy(roster.tiers, tiers, sizeof roster.tiers);
    for (int i = 0; i < members->count; i++) {
        const SelectedActor *member = &members->items[i];
        LIST_PUSH(roster.actors,
                  (LoggedActor){member->id, member->own_id, member->tier, member->name_hash});
    }
    LIST_PUSH(log->rosters, roster);
}

const Roster *view_log_at(const ViewLog *log, int64_t tick)
{
    static const Roster EMPTY;
    int low = 0, high = log->rosters.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (log->rosters.items[middle].tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &log->rosters.items[low - 1] : &EMPTY;
}

static int compare_id(const void *id, const void *actor)
{
    uint32_t a = *(const uint32_t *)id, b = ((const LoggedActor *)actor)->id;
    return (a > b) - (a < b);
}

const LoggedActor *roster_find(const Roster *roster, uint32_t id)
{
    size_t count = (size_t)roster->actors.count;
    return count ? bsearch(&id, roster->actors.items, count, sizeof(LoggedActor), compare_id)
                 : NULL;
}
