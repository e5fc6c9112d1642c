#include "stream/selector.h"

#include <string.h>

#include "base/hash.h"
#include "stream/key_set.h"
#include "world/actor_table.h"

typedef LIST(int) Places; /* in the index */

struct Selector {
    ActorIndex *index;
    Selector *within;
    Selection selection;
    Arena names;
    SelectedActors members;
    uint64_t updates;
    /* What `members` was made from: the index's version and roster, and the updates of `within`. */
    uint64_t version, roster, within_updates;
    bool is_stale, has_new_names;
    Places listed, always;   /* the selection's names, for that roster */
    LIST(uint64_t) departed; /* the event keys of those that the last update found despawned */
    KeySet event_keys;       /* filled on demand, and emptied when the members change */
};

Selector *selector_new(ActorIndex *index, const Selection *selection, Selector *within)
{
    Selector *selector = memory_new(sizeof *selector);
    *selector = (Selector){.index = index, .within = within};
    selector_set(selector, selection);
    return selector;
}

void selector_free(Selector *selector)
{
    arena_free(&selector->names);
    free(selector->members.items);
    free(selector->listed.items);
    free(selector->always.items);
    free(selector->departed.items);
    free(selector->event_keys.slots);
    free(selector);
}

Selector *selector_copy(const Selector *selector)
{
    Selector *copy = selector_new(selector->index, &selector->selection, selector->within);
    LIST_COPY(copy->members, selector->members);
    return copy;
}

const Selection *selector_selection(const Selector *selector)
{
    return &selector->selection;
}

void selector_set(Selector *selector, const Selection *selection)
{
    Selection next = *selection, *own = &selector->selection;
    if (next.actors != own->actors || next.always != own->always || next.hidden != own->hidden) {
        Arena names = {0};
        next.actors = copy_names(&names, next.actors);
        next.always = copy_names(&names, next.always);
        next.hidden = copy_names(&names, next.hidden);
        arena_free(&selector->names);
        selector->names = names;
        selector->has_new_names = true;
    }
    *own = next;
    selector->is_stale = true;
}

const Selection *selector_tiers(const Selector *selector)
{
    const Selector *within = selector->within;
    return within && within->selection.tier_count ? &within->selection : &selector->selection;
}

const SelectedActor *selector_find(const Selector *selector, uint32_t public_id)
{
    const SelectedActors *members = &selector->members;
    int low = 0, high = members->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (members->items[middle].id < public_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < members->count && members->items[low].id == public_id ? &members->items[low]
                                                                       : NULL;
}

static void find_places(ActorIndex *index, const Names *names, Places *places)
{
    places->count = 0;
    for (int i = 0; names && i < names->count; i++) {
        const Actor *actor = world_actor_named(index->world, names->items[i]);
        if (actor && actor->started)
            LIST_PUSH(*places, actor_index_find(index, actor->public_id));
    }
}

/* Returns false if there is no sphere, or the actor that it follows is not there. */
static bool find_centre(const Selector *selector, double centre[3])
{
    const Near *near = &selector->selection.near;
    memcpy(centre, near->position, sizeof near->position);
    if (!selector->selection.has_near || !near->actor[0])
        return selector->selection.has_near;
    const Actor *actor = world_actor_named(selector->index->world, near->actor);
    if (!actor || !actor->started ||
        (selector->within && !selector_find(selector->within, actor->public_id)))
        return false;
    for (int i = 0; i < 3; i++)
        centre[i] = actor->placement.position.raw[i];
    return true;
}

/* One update. */
typedef struct {
    Selector *selector;
    bool has_centre;
    double centre[3];
    SelectedActors before, after; /* the second is in scratch memory, with room for any */
    int passed;                   /* of `before` */
    bool changed;
} Update;

/* It has the name since a rollback can give an id to another actor, and the id since a
 * spawn can take a name. */
static uint64_t event_key(uint64_t name_hash, uint32_t own_id)
{
    return name_hash + own_id * 0x9e3779b97f4a7c15u;
}

/* Drops the members that come before `id`, and returns the one that has it, or NULL. */
static const SelectedActor *pass_members(Update *update, uint64_t id)
{
    Selector *selector = update->selector;
    for (; update->passed < update->before.count; update->passed++) {
        const SelectedActor *old = &update->before.items[update->passed];
        if (old->id >= id)
            return old->id == id ? old : NULL;
        update->changed = true;
        if (selector->roster != selector->index->roster &&
            actor_index_find(selector->index, old->id) < 0)
            LIST_PUSH(selector->departed, event_key(old->name_hash, old->own_id));
    }
    return NULL;
}

/* `square` is of its distance. An actor moves to a finer tier at once. */
static int choose_tier(const Selection *selection, double square, const SelectedActor *old)
{
    int tier = 0;
    for (; tier < selection->tier_count; tier++) {
        double edge = selection->tiers[tier].distance;
        edge *= old && old->tier <= tier ? 1 + HYSTERESIS : 1;
        if (square <= edge * edge)
            break;
    }
    return tier;
}

/* Makes the actor a member if the selection holds it. `tier` is -1 unless it is decided. */
static void consider(Update *update, Actor *actor, int tier)
{
    const Selection *selection = &update->selector->selection;
    const SelectedActor *old = pass_members(update, actor->public_id);
    double square =
        update->has_centre ? squared_distance(actor->placement.position.raw, update->centre) : 0;
    double edge = selection->near.radius + (old ? selection->near.margin : 0);
    bool is_near = !selection->has_near || (update->has_centre && square <= edge * edge);
    if (!is_near && (!selection->always || names_find(selection->always, actor->name) < 0))
        return;
    if ((selection->actors || selection->hidden) && !selection_allows(selection, actor->name))
        return;
    update->passed += old != NULL;
    update->changed |= !old || old->own_id != actor->id;
    update->after.items[update->after.count++] = (SelectedActor){
        actor, actor->public_id, actor->id, old ? old->name_hash : hash_text(0, actor->name),
        tier < 0 ? choose_tier(selection, square, old) : tier};
}

static void mark_places(const Places *places, uint64_t *marks)
{
    for (int i = 0; i < places->count; i++)
        marks[places->items[i] / 64] |= 1ull << places->items[i] % 64;
}

/* The candidates are marked in a set of bits, which puts them in order. */
static void consider_world(Update *update, Arena *scratch)
{
    Selector *selector = update->selector;
    const Selection *selection = &selector->selection;
    ActorIndex *index = selector->index;
    if (selector->has_new_names || selector->roster != index->roster) {
        find_places(index, selection->actors, &selector->listed);
        find_places(index, selection->always, &selector->always);
    }
    int words = (index->actors.count + 63) / 64;
    uint64_t *marks = ARENA_NEW(scratch, uint64_t, words);
    mark_places(&selector->always, marks);
    if (selection->actors)
        mark_places(&selector->listed, marks);
    else if (update->has_centre)
        actor_index_mark_within(index, update->centre,
                                selection->near.radius + selection->near.margin, marks);
    for (int word = 0; word < words; word++) {
        uint64_t bits = selection->actors || selection->has_near ? marks[word] : ~0ull;
        for (; bits; bits &= bits - 1) {
            int place = 64 * word + __builtin_ctzll(bits);
            if (place < index->actors.count)
                consider(update, index->actors.items[place].actor, -1);
        }
    }
}

static bool is_current(const Selector *selector)
{
    return !selector->is_stale && selector->roster == selector->index->roster &&
           (!selector->selection.has_near || selector->version == selector->index->version) &&
           (!selector->within || selector->within_updates == selector->within->updates);
}

const SelectedActors *selector_update(Selector *selector)
{
    ActorIndex *index = selector->index;
    actor_index_actors(index);
    const SelectedActors *outer = selector->within ? selector_update(selector->within) : NULL;
    if (is_current(selector))
        return &selector->members;
    Update update = {selector, .before = selector->members,
                     .changed = selector->departed.count > 0};
    update.has_centre = find_centre(selector, update.centre);
    Arena *scratch = world_scratch(index->world);
    ArenaMark mark = arena_mark(scratch);
    update.after.items = ARENA_TAKE(scratch, SelectedActor, index->actors.count);
    selector->departed.count = 0;
    bool has_outer_tiers = selector_tiers(selector) != &selector->selection;
    for (int i = 0; outer && i < outer->count; i++)
        consider(&update, outer->items[i].actor, has_outer_tiers ? outer->items[i].tier : -1);
    if (!outer)
        consider_world(&update, scratch);
    pass_members(&update, UINT64_MAX);
    LIST_COPY(selector->members, update.after);
    arena_rewind(scratch, mark);
    if (update.changed)
        key_set_clear(&selector->event_keys);
    selector->updates++;
    selector->version = index->version;
    selector->roster = index->roster;
    selector->within_updates = outer ? selector->within->updates : 0;
    selector->is_stale = selector->has_new_names = false;
    return &selector->members;
}

static void fill_event_keys(Selector *selector)
{
    for (int i = 0; i < selector->members.count; i++) {
        const SelectedActor *member = &selector->members.items[i];
        key_set_add(&selector->event_keys, event_key(member->name_hash, member->own_id));
    }
    for (int i = 0; i < selector->departed.count; i++)
        key_set_add(&selector->event_keys, selector->departed.items[i]);
}

bool selector_covers(Selector *selector, const Event *event)
{
    if (!selector->event_keys.count)
        fill_event_keys(selector);
    return event->actor && selection_allows(&selector->selection, event->actor) &&
           key_set_has(&selector->event_keys,
                       event_key(hash_text(0, event->actor), event->actor_id));
}
