#include "history/history.h"

#include <string.h>

#include "history/history_frame.h"

/* Seconds kept before the span, for the frame that a client of a low rate interpolates from. */
static const double MARGIN = 0.25;

static void release_pages(History *history)
{
    for (int i = 0; i < history->pages.count; i++)
        history_frame_release(history->pages.items[i]);
    history->pages.count = 0;
}

void history_share(History *into, const History *from)
{
    for (int i = 0; i < from->pages.count; i++)
        from->pages.items[i]->references++;
    release_pages(into);
    for (int i = 0; i < from->pages.count; i++)
        LIST_PUSH(into->pages, from->pages.items[i]);
}

void history_drop(History *history)
{
    release_pages(history);
    free(history->pages.items);
    *history = (History){0};
}

/* Queries read the last page, and weapons the one before it too. */
static int pages_wanted(const WorldDefinition *definition)
{
    double seconds = definition->history + MIN(definition->history, MARGIN);
    int least = 0;
    for (int i = 0; i < definition->character_names.count; i++) {
        const Hitboxes *hitboxes = &definition->characters[i].hitboxes;
        if (hitboxes->names.count || hitboxes->weapon_names.count)
            least = 2;
    }
    return seconds > 0 ? (int)ceil(seconds * definition->tick_rate) + 1 : least;
}

static void keep_newest(History *history, int count)
{
    int extra = history->pages.count - count;
    if (extra <= 0)
        return;
    for (int i = 0; i < extra; i++)
        history_frame_release(history->pages.items[i]);
    history->pages.count = count;
    memmove(history->pages.items, history->pages.items + extra,
            sizeof(HistoryFrame *) * (size_t)count);
}

/* Of the present, in an era of its own; or NULL if the world keeps none. */
static HistoryFrame *write_first_page(const World *world)
{
    if (!pages_wanted(world->definition))
        return NULL;
    DefinitionRef *era = era_open(world);
    HistoryFrame *page = history_frame_new(era, world->tick);
    era_release(era);
    history_frame_write(page, world, NULL);
    return page;
}

void history_restart(World *world)
{
    release_pages(&world->history);
    HistoryFrame *page = write_first_page(world);
    if (page)
        LIST_PUSH(world->history.pages, page);
}

void history_record(World *world)
{
    History *history = &world->history;
    const HistoryFrame *before = history_page(history, 0);
    if (!before)
        return;
    int64_t allowed = world->definition->limits.of[LIMIT_HISTORY] / MAX(world->actors.count, 1);
    keep_newest(history, (int)MIN(pages_wanted(world->definition), MAX(allowed, 2)) - 1);
    HistoryFrame *page = history_frame_new(before->era, world->tick);
    history_frame_write(page, world, before);
    LIST_PUSH(history->pages, page);
}

/* What has happened since the tick that both pages are of belongs to the next. */
static void carry_over(HistoryFrame *page, const HistoryFrame *old)
{
    for (int i = 0; i < old->departures.count; i++)
        history_frame_add_departure(page, old->departures.items[i].id,
                                    history_frame_departed_name(old, i));
    for (int i = 0; i < page->records.count; i++) {
        const ActorRecord *was = history_frame_find(old, page->records.items[i].id);
        if (was)
            page->records.items[i].teleports = was->teleports;
    }
}

void history_reload(World *world)
{
    History *history = &world->history;
    HistoryFrame *old = history_page(history, 0), *page = write_first_page(world);
    if (old && page) {
        carry_over(page, old);
        history_frame_release(old);
        history->pages.count--;
    }
    if (page)
        LIST_PUSH(history->pages, page);
    keep_newest(history, pages_wanted(world->definition));
}

static HistoryFrame *newest_to_change(History *history)
{
    HistoryFrame *page = history_page(history, 0);
    if (page && page->references > 1) {
        history->pages.items[history->pages.count - 1] = history_frame_copy(page);
        history_frame_release(page);
    }
    return history_page(history, 0);
}

void history_amend(const Actor *actor)
{
    HistoryFrame *page = actor->world->ticking ? NULL : newest_to_change(&actor->world->history);
    if (page)
        history_frame_amend(page, actor);
}

void history_note_departure(const Actor *actor)
{
    HistoryFrame *page = actor->started ? newest_to_change(&actor->world->history) : NULL;
    if (!page)
        return;
    history_frame_add_departure(page, actor->id, actor->name);
    DespawnRecord *departures = page->departures.items;
    DespawnRecord added = departures[page->departures.count - 1];
    int at = page->departures.count - 1;
    for (; at > 0 && departures[at - 1].id > added.id; at--)
        departures[at] = departures[at - 1];
    departures[at] = added;
}
