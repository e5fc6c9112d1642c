#include "step/subset_world.h"

#include <assert.h>

#include "base/hash.h"
#include "history/history.h"
#include "step/spawn.h"
#include "world/actor_table.h"
#include "world/timers.h"

#define SWAP_MEMBER(name)                                                                          \
    do {                                                                                           \
        __typeof__(part->name) other = part->name;                                                 \
        part->name = world->name;                                                                  \
        world->name = other;                                                                       \
    } while (0)

static void swap(SubsetWorld *part, World *world)
{
    SWAP_MEMBER(actors);
    SWAP_MEMBER(events);
    SWAP_MEMBER(queued);
    SWAP_MEMBER(timers);
    SWAP_MEMBER(history);
}

void subset_world_open(SubsetWorld *part, World *world, const Subset *subset)
{
    assert(!world->subset && !world->ticking);
    world_drop_despawned(world);
    int count;
    world_actors_by_public_id(world, &count); /* brought up to date while it has them all */
    part->actors.count = part->members.count = 0;
    for (int i = 0; i < subset->count; i++) {
        Actor *actor = world_actor_with_id(world, subset->items[i]);
        if (!actor)
            continue;
        LIST_PUSH(part->actors, actor);
        LIST_PUSH(part->members,
                  (MemberPresent){actor->timers, actor->sets_running, actor->watched_until});
        actor->timers = NULL;
    }
    event_list_clear(&part->events);
    event_list_clear(&part->queued);
    part->fields = world->fields;
    swap(part, world);
    world->subset = subset;
}

void subset_world_close(SubsetWorld *part, World *world)
{
    assert(world->subset && world->actors.count == part->members.count);
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        actor_cancel_timers(actor);
        actor->timers = part->members.items[i].timers;
        actor->sets_running = part->members.items[i].sets_running;
        actor->watched_until = part->members.items[i].watched_until;
    }
    history_drop(&world->history);
    swap(part, world);
    world->fields = part->fields;
    world->subset = NULL;
    world->has_left_subset = false;
}

static uint64_t hash_timer(uint64_t serial, int64_t due, double early)
{
    return hash_bytes(hash_word(serial, (uint64_t)due), &early, sizeof early);
}

/* Whether any has been set after `tick`, or an older one cancelled or moved. */
static bool timers_differ(const SubsetWorld *part, int64_t tick)
{
    bool has_new = false;
    uint64_t difference = 0;
    for (int i = 0; i < part->actors.count; i++) {
        for (const Timer *timer = part->actors.items[i]->timers; timer; timer = timer->older) {
            has_new |= timer->set_tick > tick;
            difference += hash_timer(timer->serial, timer->due, timer->early);
        }
    }
    for (int i = 0; i < part->own_timers.timers.count; i++) {
        const SavedTimer *timer = &part->own_timers.timers.items[i];
        has_new |= timer->set_tick > tick;
        difference -= hash_timer(timer->serial, timer->due, timer->early);
    }
    return has_new || difference;
}

void subset_world_merge(SubsetWorld *part, World *world, int64_t tick)
{
    assert(world->tick == part->fields.tick);
    const Subset *subset = world->subset;
    timer_list_take(&part->own_timers, world);
    subset_world_close(part, world);
    event_list_amend(&world->queued, subset, &part->queued);
    if (!timers_differ(part, tick))
        return;
    timer_list_take(&part->all_timers, world);
    timer_list_amend(&part->all_timers, subset, &part->own_timers);
    timer_list_restore(&part->all_timers, world);
}

void subset_world_free(SubsetWorld *part)
{
    free(part->actors.items);
    free(part->members.items);
    event_list_free(&part->events);
    event_list_free(&part->queued);
    due_queue_free(&part->timers.queue);
    timer_list_free(&part->own_timers);
    timer_list_free(&part->all_timers);
}
