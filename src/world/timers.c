#include "world/timers.h"

#include <assert.h>
#include <string.h>

void actor_add_timer(Actor *actor, int64_t due, const char *name, Bytes data)
{
    World *world = actor->world;
    size_t name_size = strlen(name) + 1;
    Timer *timer = memory_resize(NULL, sizeof *timer + name_size + data.size);
    uint8_t *kept = (uint8_t *)timer->name + name_size;
    /* Moments come out of order in on_start, and when timers are loaded. */
    const Timer *last = (const Timer *)world->timers.queue.last;
    Moment moment = world_moment(world, actor);
    if (last && last->set_tick == world->tick)
        moment = MAX(moment, last->set_at);
    *timer = (Timer){.older = actor->timers,
                     &actor->timers,
                     actor,
                     due,
                     {kept, data.size},
                     world->tick,
                     moment,
                     world->timers.queue.added,
                     0};
    memcpy(timer->name, name, name_size);
    if (data.size)
        memcpy(kept, data.data, data.size);
    if (timer->older)
        timer->older->link = &timer->older;
    actor->timers = timer;
    due_queue_add(&world->timers.queue, &timer->entry, MAX(due, world->tick + !world->gathering));
    world->timers.bytes += data.size;
}

static void remove_timer(World *world, Timer *timer)
{
    *timer->link = timer->older;
    if (timer->older)
        timer->older->link = timer->link;
    due_queue_remove(&world->timers.queue, &timer->entry);
    world->timers.bytes -= timer->data.size;
    free(timer);
}

void actor_cancel_timers(Actor *actor)
{
    for (Timer *timer = actor->timers, *older; timer; timer = older) {
        older = timer->older;
        remove_timer(actor->world, timer);
    }
}

void actor_scale_timers(Actor *actor, double scale)
{
    World *world = actor->world;
    for (Timer *timer = actor->timers; timer; timer = timer->older) {
        if (timer->set_tick == world->tick || timer->due < world->tick)
            continue;
        double late = MAX(1 - scale - timer->early, (double)(world->tick - timer->due));
        timer->due += (int64_t)ceil(late);
        timer->early = ceil(late) - late;
        due_queue_move(&world->timers.queue, &timer->entry, timer->due);
    }
}

void actor_cancel_named_timers(Actor *actor, const char *name)
{
    for (Timer *timer = actor->timers, *older; timer; timer = older) {
        older = timer->older;
        if (strcmp(timer->name, name) == 0)
            remove_timer(actor->world, timer);
    }
}

void world_raise_due_timers(World *world)
{
    assert(world->gathering);
    for (Timer *timer;
         (timer = (Timer *)due_queue_peek(&world->timers.queue, world->tick)) != NULL;) {
        world_raise(world, timer->actor, EVENT_PLAIN, timer->name, timer->data);
        remove_timer(world, timer);
    }
}
