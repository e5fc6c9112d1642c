#include "os/memory_budget.h"

#include <assert.h>
#include <inttypes.h>
#include <uv.h>

#include "base/limits.h"
#include "base/memory.h"
#include "os/log.h"
#include "os/mutex.h"
#include "os/system_memory.h"

/* Nanoseconds for which a measurement serves. */
enum { FOR_A_REQUEST = 1000000, FOR_A_TICK = 10000000, BETWEEN_TRIMS = 50000000 };

/* For a tick it serves longer if the free room would last longer, filling at this rate. */
enum { BYTES_PER_NANOSECOND = 16, LONGEST_FOR_A_TICK = 200000000 };

/* Bytes below which shedding a client, or stopping a world, would not help. */
enum { NEGLIGIBLE = 128 << 10 };

static struct {
    uint64_t size; /* 0 until it is opened */
    MemorySizes limits;
    _Atomic uint64_t check_at, reserved;
    atomic_bool is_short, is_exhausted;
    Mutex lock; /* guards the rest */
    MemoryAccount *accounts;
    uint64_t used, measured_at;
    uint64_t promised; /* since then */
    uint64_t trim_at;
    /* Under an rlimit: what is mapped, what was at the last trim, and how much of that is free. */
    uint64_t mapped, mapped_at_trim, reusable;
    uint64_t refusals, clients_shed;
} budget = {.lock = MUTEX_INITIALIZER};

static uint64_t line_for(MemoryPurpose purpose)
{
    return budget.size / FOR_SURVIVAL * purpose;
}

/* The rest is for the kernel's buffers, and for what is allocated between two checks. */
static uint64_t usable(uint64_t limit)
{
    return limit / 8 * 7;
}

uint64_t memory_budget_open(uint64_t bytes)
{
    budget.limits = system_memory_limits();
    uint64_t addresses = MIN(budget.limits.address_space, budget.limits.data);
    budget.size = bytes ? bytes : usable(MIN(budget.limits.resident, addresses)) >> 20 << 20;
    heap_limit_slack(budget.size / 128);
    if (addresses < UINT64_MAX)
        heap_fit_address_space(addresses);
    system_memory_used();
    return budget.size;
}

static bool counts_addresses(void)
{
    return MIN(budget.limits.address_space, budget.limits.data) < UINT64_MAX;
}

/* Addresses count as the same share of the budget as they are of their rlimit. */
static uint64_t as_share(uint64_t used, uint64_t limit)
{
    double share = (double)(used - MIN(used, budget.reusable)) / (double)usable(limit);
    return (uint64_t)(share * (double)budget.size);
}

static void measure(void)
{
    MemorySizes used = system_memory_used();
    budget.used = MAX(used.resident, MAX(as_share(used.address_space, budget.limits.address_space),
                                         as_share(used.data, budget.limits.data)));
    budget.mapped = used.address_space;
    budget.measured_at = uv_hrtime();
    budget.promised = 0;
    budget.is_exhausted = budget.size && budget.used >= budget.size;
}

/* Freed memory stays with the process until this, which may take a twentieth of the time. */
static void trim(void)
{
    uint64_t start = uv_hrtime(), free_bytes = heap_trim();
    /* Some of the free blocks are too small for any use. */
    budget.reusable = counts_addresses() ? usable(free_bytes) : 0;
    measure();
    budget.mapped_at_trim = budget.mapped;
    budget.trim_at = start + MAX(20 * (budget.measured_at - start), (uint64_t)BETWEEN_TRIMS);
}

static bool fits(size_t bytes, MemoryPurpose purpose)
{
    uint64_t now = uv_hrtime(), line = line_for(purpose);
    if (now > budget.measured_at + FOR_A_REQUEST ||
        budget.used + budget.reusable + budget.promised + bytes > line)
        measure();
    /* A heap that has had to grow has used up its free blocks. */
    bool is_stale = budget.reusable && (budget.mapped > budget.mapped_at_trim + budget.size / 64 ||
                                        bytes > budget.size / 64);
    if (budget.used + budget.reusable + bytes > line && (now >= budget.trim_at || is_stale))
        trim();
    return budget.used + bytes <= line;
}

void memory_account_open(MemoryAccount *account)
{
    mutex_lock(&budget.lock);
    account->next = budget.accounts;
    account->link = &budget.accounts;
    if (account->next)
        account->next->link = &account->next;
    budget.accounts = account;
    mutex_unlock(&budget.lock);
}

void memory_account_close(MemoryAccount *account)
{
    assert(!account->reserved);
    mutex_lock(&budget.lock);
    *account->link = account->next;
    if (account->next)
        account->next->link = account->link;
    mutex_unlock(&budget.lock);
}

void memory_account_set(MemoryAccount *account, HeldKind kind, size_t bytes)
{
    if (account)
        atomic_store_explicit(&account->held[kind], (int64_t)bytes, memory_order_relaxed);
}

void memory_account_add(MemoryAccount *account, HeldKind kind, int64_t bytes)
{
    if (account)
        atomic_fetch_add_explicit(&account->held[kind], bytes, memory_order_relaxed);
}

static uint64_t held_by(const MemoryAccount *account)
{
    int64_t total = 0;
    for (HeldKind kind = 0; account && kind < HELD_KINDS; kind++)
        total += account->held[kind];
    assert(total >= 0);
    return (uint64_t)total;
}

static uint64_t weigh(const MemoryAccount *account, size_t more)
{
    return (held_by(account) + more) / (!account || account->controls ? 4 : 1);
}

static void shed(MemoryAccount *account)
{
    static LogThrottle throttle;
    Error why;
    memory_fail(&why);
    error_prepend(&why,
                  "disconnected a client that held %" PRIu64 " KiB: ", held_by(account) >> 10);
    log_throttled(&throttle, why.message);
    account->is_shed = true;
    account->shed(account);
    budget.clients_shed++;
    budget.trim_at = MIN(budget.trim_at, budget.measured_at + BETWEEN_TRIMS / 10);
}

typedef struct {
    MemoryAccount *largest;
    uint64_t staying, leaving; /* held by those that have not been shed, and by the others */
} Census;

static Census take_census(void)
{
    Census census = {0};
    for (MemoryAccount *account = budget.accounts; account; account = account->next) {
        uint64_t held = held_by(account);
        *(account->is_shed ? &census.leaving : &census.staying) += held;
        if (!account->is_shed && held > NEGLIGIBLE &&
            (!census.largest || weigh(account, 0) > weigh(census.largest, 0)))
            census.largest = account;
    }
    return census;
}

/* Sheds the largest clients, of those that weigh more than `least`. While clients hold less than an
 * eighth in all they are not the cause, and are shed only as the last resort. */
static bool shed_until_it_fits(size_t bytes, MemoryPurpose purpose, uint64_t least)
{
    bytes += bytes < NEGLIGIBLE ? 0 : budget.reserved;
    while (!fits(bytes, purpose)) {
        Census census = take_census();
        uint64_t soon = budget.used + bytes - MIN(census.leaving, budget.used);
        if (soon <= line_for(purpose))
            return bytes < NEGLIGIBLE || budget.used + bytes <= budget.size;
        bool is_last_resort = soon - bytes > budget.size;
        if (!census.largest || weigh(census.largest, 0) <= least ||
            (census.staying < budget.size / 8 && !is_last_resort))
            return false;
        shed(census.largest);
    }
    return true;
}

bool memory_fail(Error *err)
{
    return limit_fail(&(Limits){.of[LIMIT_MEMORY] = (int64_t)budget.size}, LIMIT_MEMORY, err);
}

static bool ask(MemoryAccount *asker, size_t bytes, MemoryPurpose purpose, bool reserves,
                Error *err)
{
    if (!budget.size)
        return true;
    mutex_lock(&budget.lock);
    bool has_room = shed_until_it_fits(bytes, purpose, 2 * weigh(asker, bytes));
    if (has_room && reserves && asker) {
        asker->reserved += bytes;
        budget.reserved += bytes;
    } else if (has_room) {
        budget.promised += bytes;
    }
    budget.refusals += !has_room;
    mutex_unlock(&budget.lock);
    return has_room || memory_fail(err);
}

bool memory_make_room(MemoryAccount *asker, size_t bytes, MemoryPurpose purpose, Error *err)
{
    return ask(asker, bytes, purpose, false, err);
}

bool memory_reserve(MemoryAccount *asker, size_t bytes, MemoryPurpose purpose, Error *err)
{
    return ask(asker, bytes, purpose, true, err);
}

void memory_settle(MemoryAccount *asker)
{
    if (!asker || !asker->reserved)
        return;
    mutex_lock(&budget.lock);
    size_t bytes = atomic_exchange(&asker->reserved, 0);
    budget.reserved -= bytes;
    budget.promised += bytes;
    mutex_unlock(&budget.lock);
}

void memory_make_room_or_shed(MemoryAccount *asker, size_t bytes)
{
    if (!budget.size)
        return;
    mutex_lock(&budget.lock);
    if (!shed_until_it_fits(bytes, FOR_PLAY, 0) && !asker->is_shed &&
        budget.used + bytes > budget.size && held_by(asker) + bytes > NEGLIGIBLE)
        shed(asker);
    budget.promised += bytes;
    mutex_unlock(&budget.lock);
}

bool memory_is_short(void)
{
    uint64_t now = uv_hrtime(), due = budget.check_at;
    if (budget.size && now > due &&
        atomic_compare_exchange_strong(&budget.check_at, &due, now + FOR_A_TICK)) {
        mutex_lock(&budget.lock);
        budget.is_short = !shed_until_it_fits(0, FOR_PLAY, 0);
        uint64_t room = line_for(FOR_PLAY) - MIN(budget.used, line_for(FOR_PLAY));
        budget.check_at = now + CLAMP(room / BYTES_PER_NANOSECOND, (uint64_t)FOR_A_TICK,
                                      (uint64_t)LONGEST_FOR_A_TICK);
        mutex_unlock(&budget.lock);
    }
    return budget.is_short;
}

bool memory_is_exhausted(void)
{
    return budget.is_exhausted;
}

static uint64_t measure_now(void)
{
    mutex_lock(&budget.lock);
    measure();
    uint64_t used = budget.used;
    mutex_unlock(&budget.lock);
    return used;
}

MemoryReport memory_report(void)
{
    MemoryReport report = {budget.size, .used = measure_now()};
    mutex_lock(&budget.lock);
    report.refusals = budget.refusals;
    report.clients_shed = budget.clients_shed;
    for (const MemoryAccount *account = budget.accounts; account; account = account->next) {
        for (HeldKind kind = 0; kind < HELD_KINDS; kind++)
            report.held[kind] += (uint64_t)account->held[kind];
    }
    mutex_unlock(&budget.lock);
    return report;
}

static uint64_t held_by_clients(void)
{
    mutex_lock(&budget.lock);
    Census census = take_census();
    mutex_unlock(&budget.lock);
    return census.staying + census.leaving;
}

void memory_growth_begin(MemoryGrowth *growth)
{
    if (memory_is_short())
        *growth = (MemoryGrowth){growth->bytes, true, measure_now(), thread_page_faults(),
                                 held_by_clients()};
    else
        *growth = (MemoryGrowth){0};
}

/* Other threads allocate meanwhile, so work that touched no new page is not blamed. Nor is it for
 * what it has queued for clients. */
void memory_growth_end(MemoryGrowth *growth)
{
    if (!growth->is_measuring || thread_page_faults() == growth->faults_before)
        return;
    int64_t added = (int64_t)measure_now() - (int64_t)growth->used_before;
    int64_t for_clients = (int64_t)held_by_clients() - (int64_t)growth->held_before;
    growth->bytes += added - CLAMP(for_clients, 0, MAX(added, 0));
}

bool memory_growth_is_excessive(MemoryGrowth *growth)
{
    return growth->bytes > NEGLIGIBLE && memory_is_short() &&
           measure_now() + (uint64_t)growth->bytes > budget.size;
}
