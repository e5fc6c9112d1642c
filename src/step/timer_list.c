#include "step/timer_list.h"

#include <string.h>

#include "world/actor_table.h"
#include "world/timers.h"

static void add(TimerList *list, SavedTimer saved, const char *name, Bytes data)
{
    saved.name = list->bytes.size;
    buffer_add(&list->bytes, name, strlen(name) + 1);
    saved.data = list->bytes.size;
    saved.data_size = data.size;
    buffer_add(&list->bytes, data.data, data.size);
    LIST_PUSH(list->timers, saved);
}

static const char *name_of(const TimerList *list, const SavedTimer *saved)
{
    return (const char *)list->bytes.data + saved->name;
}

static Bytes data_of(const TimerList *list, const SavedTimer *saved)
{
    return (Bytes){list->bytes.data + saved->data, saved->data_size};
}

void timer_list_take(TimerList *list, const World *world)
{
    list->timers.count = 0;
    list->bytes.size = 0;
    FOR_EACH_TIMER (timer, world) {
        SavedTimer saved = {timer->due,    timer->set_tick, timer->set_at,
                            timer->serial, timer->early,    .actor_id = timer->actor->id};
        add(list, saved, timer->name, timer->data);
    }
}

void timer_list_restore(const TimerList *list, World *world)
{
    while (world->timers.queue.first)
        actor_cancel_timers(((Timer *)world->timers.queue.first)->actor);
    for (int i = 0; i < list->timers.count; i++) {
        const SavedTimer *saved = &list->timers.items[i];
        Actor *actor = world_actor_with_id(world, saved->actor_id);
        if (!actor)
            continue;
        actor_add_timer(actor, saved->due, name_of(list, saved), data_of(list, saved));
        actor->timers->set_tick = saved->set_tick;
        actor->timers->set_at = saved->set_at;
        actor->timers->serial = saved->serial;
        actor->timers->early = saved->early;
    }
}

static bool is_earlier(const SavedTimer *a, const SavedTimer *b)
{
    return a->set_tick != b->set_tick ? a->set_tick < b->set_tick
           : a->set_at != b->set_at   ? a->set_at < b->set_at
                                      : a->serial < b->serial;
}

void timer_list_amend(TimerList *list, const Subset *subset, const TimerList *fresh)
{
    TimerList merged = {0};
    for (int i = 0, j = 0; i < list->timers.count || j < fresh->timers.count;) {
        bool is_fresh = j < fresh->timers.count &&
                        (i == list->timers.count ||
                         is_earlier(&fresh->timers.items[j], &list->timers.items[i]));
        const TimerList *from = is_fresh ? fresh : list;
        const SavedTimer *saved = &from->timers.items[is_fresh ? j++ : i++];
        if (is_fresh == subset_has(subset, saved->actor_id))
            add(&merged, *saved, name_of(from, saved), data_of(from, saved));
    }
    timer_list_free(list);
    *list = merged;
}

void timer_list_free(TimerList *list)
{
    free(list->timers.items);
    buffer_free(&list->bytes);
}
