/* Which actors a view has held at each recent tick, and in which tier. Guarded by the world's lock.
 */
#pragma once
#include "stream/selector.h"

typedef struct {
    uint32_t id;     /* public */
    uint32_t own_id; /* as events have it */
    int tier;
    uint64_t name_hash;
} LoggedActor;

/* It holds from `tick` until the next roster's. */
typedef struct {
    int64_t tick;
    Tier tiers[MAX_TIERS];
    LIST(LoggedActor) actors; /* by id */
} Roster;

/* All zeroes is empty. */
typedef struct {
    LIST(Roster) rosters; /* by tick */
    Roster spare;
} ViewLog;

void view_log_free(ViewLog *log);

/* Notes the selector's last update as that of `tick`, in place of any of that tick or later.
 * Forgets what is not needed for `oldest` and after. */
void view_log_add(ViewLog *log, Selector *selector, int64_t tick, int64_t oldest);

/* An empty roster for a tick before the log's first. Valid until the log next changes. */
const Roster *view_log_at(const ViewLog *log, int64_t tick);

/* NULL if it is not there. */
const LoggedActor *roster_find(const Roster *roster, uint32_t id);
