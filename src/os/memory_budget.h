/* The daemon's one budget of memory. Any thread may use it.
 *
 * What is used is measured, so no allocation needs counting. Only what is held for a client is, in
 * its account, so that the largest can be shed first. Until the budget is opened there is room for
 * everything. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Each is how many eighths of the budget may be in use with it. */
typedef enum {
    FOR_EXTRAS = 6, /* what no running world needs: subscriptions, snapshots, new worlds */
    FOR_PLAY = 7,   /* new actors, a controller's messages, queues */
    FOR_SURVIVAL = 8,
} MemoryPurpose;

typedef enum {
    HELD_OUTPUT,
    HELD_INPUT,
    HELD_REQUEST, /* the one that is running, parsed, and its replies */
    HELD_SUBSCRIPTIONS,
    HELD_KINDS
} HeldKind;

typedef struct MemoryAccount MemoryAccount;
struct MemoryAccount {
    /* Must end the client, and soon free what it holds. It may only change accounts' figures. */
    void (*shed)(MemoryAccount *account);
    atomic_bool controls; /* so it is shed only when it holds four times what a reader does */
    _Atomic int64_t held[HELD_KINDS];
    /* The rest is the budget's. */
    _Atomic size_t reserved;
    bool is_shed;
    MemoryAccount *next, **link;
};

/* With 0, seven eighths of what the system allows. Call it before there are threads. Returns
 * its size. */
uint64_t memory_budget_open(uint64_t bytes);

void memory_account_open(MemoryAccount *account);
void memory_account_close(MemoryAccount *account);

/* These take no lock, and `account` may be NULL. */
void memory_account_set(MemoryAccount *account, HeldKind kind, size_t bytes);
void memory_account_add(MemoryAccount *account, HeldKind kind, int64_t bytes);

/* Whether `bytes` more may be used, if need be after shedding clients that hold far more than
 * `asker`, which may be NULL. The caller must hold no mutex that a `shed` takes. */
bool memory_make_room(MemoryAccount *asker, size_t bytes, MemoryPurpose purpose, Error *err);

/* The same, and the bytes count as used until memory_settle: they take a while to allocate, and
 * others may ask meanwhile. */
bool memory_reserve(MemoryAccount *asker, size_t bytes, MemoryPurpose purpose, Error *err);
void memory_settle(MemoryAccount *asker);

/* For a queue that must grow or end. The asker is shed too, if it is the largest. */
void memory_make_room_or_shed(MemoryAccount *asker, size_t bytes);

/* Whether more is in use than FOR_PLAY allows, even after shedding. Cheap enough for each tick. */
bool memory_is_short(void);

/* Whether all of it was in use when it was last measured. Takes no lock. */
bool memory_is_exhausted(void);

/* Says what the budget is and how to change it, and returns false. */
bool memory_fail(Error *err);

typedef struct {
    uint64_t budget, used, held[HELD_KINDS], refusals, clients_shed;
} MemoryReport;

MemoryReport memory_report(void);

/* Follows how much one world's work adds to the process while memory is short. All zeroes at first.
 * Call the first two around that work, on one thread. */
typedef struct {
    int64_t bytes;
    bool is_measuring;
    uint64_t used_before, faults_before, held_before;
} MemoryGrowth;

void memory_growth_begin(MemoryGrowth *growth);
void memory_growth_end(MemoryGrowth *growth);

/* Whether it has grown by more than is left, which the one that grows most does first. */
bool memory_growth_is_excessive(MemoryGrowth *growth);
