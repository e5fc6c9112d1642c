#include "stream/view.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/datum.h"
#include "base/hash.h"
#include "world/actor_table.h"

/* Seconds, at least, for which a text counts as the name of an actor that has despawned, and for
 * which a view that held the actor to its end may still be told of it. */
static const double NAME_MEMORY = 60, DEPARTURE_MEMORY = 1;

static int64_t ticks_in(const World *world, double seconds)
{
    return 1 + (int64_t)ceil(seconds * world->definition->tick_rate);
}

/* Where a view of that name is, or would go. */
static int place_of(const Views *views, const char *name)
{
    int low = 0, high = views->all.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (strcmp(views->all.items[middle]->grant->view, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

View *views_find(const Views *views, const char *name)
{
    int place = place_of(views, name);
    View *view = place < views->all.count ? views->all.items[place] : NULL;
    return view && strcmp(view->grant->view, name) == 0 ? view : NULL;
}

static void note_actor_names(Views *views)
{
    const World *world = views->index->world;
    const IndexedActors *actors = actor_index_actors(views->index);
    bool aged = recent_keys_age(&views->actor_names, world->tick / ticks_in(world, NAME_MEMORY));
    if (!aged && views->named_roster == views->index->roster)
        return;
    for (int i = 0; i < actors->count; i++) {
        if (aged || actors->items[i].appeared > views->named_roster)
            recent_keys_add(&views->actor_names, hash_text(0, actors->items[i].actor->name));
    }
    views->named_roster = views->index->roster;
}

static void note_departures(Views *views, View *view)
{
    const Roster *before = view_log_at(&view->log, INT64_MAX);
    const SelectedActors *members = selector_update(view->selector);
    for (int i = 0, at = 0; i < before->actors.count; i++) {
        const LoggedActor *old = &before->actors.items[i];
        while (at < members->count && members->items[at].id < old->id)
            at++;
        bool stays = at < members->count && members->items[at].id == old->id;
        if (stays || actor_index_find(views->index, old->id) >= 0)
            continue;
        recent_keys_add(&view->departed, old->name_hash);
        recent_keys_add(&view->departed, hash_word(old->name_hash, old->own_id));
    }
}

static void update_view(Views *views, View *view)
{
    const World *world = views->index->world;
    double span = MAX(world->definition->history, world->definition->rollback);
    recent_keys_age(&view->departed, world->tick / ticks_in(world, DEPARTURE_MEMORY));
    note_departures(views, view);
    view_log_add(&view->log, view->selector, world->tick, world->tick - ticks_in(world, span));
}

void views_update(Views *views)
{
    if (views->all.count)
        note_actor_names(views);
    for (int i = 0; i < views->all.count; i++)
        update_view(views, views->all.items[i]);
}

void views_note_rollback(Views *views)
{
    if (views->all.count)
        note_actor_names(views);
    for (int i = 0; i < views->all.count; i++)
        note_departures(views, views->all.items[i]);
}

View *views_add(Views *views, Access *access, Grant *grant, const Selection *selection)
{
    assert(!views_find(views, grant->view));
    View *view = memory_new(sizeof *view);
    *view = (View){grant, .selector = selector_new(views->index, selection, NULL)};
    int place = place_of(views, grant->view);
    LIST_PUSH(views->all, NULL);
    View **slot = &views->all.items[place];
    memmove((void *)(slot + 1), (void *)slot,
            sizeof(View *) * (size_t)(views->all.count - 1 - place));
    *slot = view;
    views->access = access;
    actor_index_invalidate(views->index);
    note_actor_names(views);
    update_view(views, view);
    return view;
}

void view_set_owned(View *view, const Names *owned)
{
    arena_free(&view->owned_arena);
    view->owned = copy_names(&view->owned_arena, owned);
}

void views_remove(Views *views, View *view)
{
    int place = place_of(views, view->grant->view);
    View **slot = &views->all.items[place];
    assert(*slot == view);
    memmove((void *)slot, (void *)(slot + 1),
            sizeof(View *) * (size_t)(--views->all.count - place));
    access_revoke(views->access, view->grant);
    selector_free(view->selector);
    arena_free(&view->owned_arena);
    view_log_free(&view->log);
    recent_keys_free(&view->departed);
    free(view);
}

void views_free(Views *views)
{
    while (views->all.count)
        views_remove(views, views->all.items[views->all.count - 1]);
    free((void *)views->all.items);
    recent_keys_free(&views->actor_names);
}

/* Whether it is, or lately was, the name of an actor that the view lacks now or lacked at `tick`.
 */
static bool names_outsider(const Views *views, const View *view, const char *name, int64_t tick)
{
    const Selection *selection = selector_selection(view->selector);
    if (selection->hidden && names_find(selection->hidden, name) >= 0)
        return true;
    const Actor *actor = world_actor_named(views->index->world, name);
    if (actor)
        return !selector_find(view->selector, actor->public_id) ||
               !roster_find(view_log_at(&view->log, tick), actor->public_id);
    uint64_t key = hash_text(0, name);
    return recent_keys_has(&views->actor_names, key) &&
           !(recent_keys_has(&view->departed, key) && selection_allows(selection, name));
}

static bool is_text(DatumItem item, const char *text)
{
    return item.kind == DATUM_TEXT && item.text.size == strlen(text) &&
           memcmp(item.text.data, text, item.text.size) == 0;
}

/* Of the daemon's own events, only a hit's target is an actor, whatever else shares a name with
 * one. */
static bool data_names_outsider(const Views *views, const View *view, const Event *event,
                                int64_t tick)
{
    bool is_hit = strcmp(event->name, "weapon.hit") == 0, follows_target = false;
    for (Bytes rest = event->data; rest.size && event->kind != EVENT_STATE;) {
        DatumItem item = datum_next(&rest);
        bool counts = item.kind == DATUM_TEXT && (!is_hit || follows_target);
        follows_target = is_text(item, "target");
        if (!counts || !item.text.size || item.text.size > MAX_NAME_LENGTH)
            continue;
        char name[MAX_NAME_LENGTH + 1];
        memcpy(name, item.text.data, item.text.size);
        name[item.text.size] = 0;
        if (names_outsider(views, view, name, tick))
            return true;
    }
    return false;
}

static bool roster_has(const Roster *roster, uint64_t name_hash, uint32_t own_id)
{
    for (int i = 0; i < roster->actors.count; i++) {
        const LoggedActor *actor = &roster->actors.items[i];
        if (actor->own_id == own_id && actor->name_hash == name_hash)
            return true;
    }
    return false;
}

/* Whether the view holds the event's actor, or did until that despawned. A rollback may bring an
 * event from before the actor came in, so it must also have held it at `tick`. */
static bool holds_actor(const Views *views, const View *view, const Event *event, int64_t tick)
{
    World *world = views->index->world;
    const Actor *actor = world_actor_named(world, event->actor);
    if (actor && actor->id == event->actor_id)
        return selector_find(view->selector, actor->public_id) &&
               (tick == world->tick ||
                roster_find(view_log_at(&view->log, tick), actor->public_id));
    uint64_t name_hash = hash_text(0, event->actor);
    return recent_keys_has(&view->departed, hash_word(name_hash, event->actor_id)) &&
           selection_allows(selector_selection(view->selector), event->actor) &&
           (tick == world->tick ||
            roster_has(view_log_at(&view->log, tick - 1), name_hash, event->actor_id));
}

bool view_shows_event(const Views *views, View *view, const Event *event, int64_t tick)
{
    selector_update(view->selector);
    return event->kind != EVENT_ERROR && event->actor && holds_actor(views, view, event, tick) &&
           !data_names_outsider(views, view, event, tick);
}
