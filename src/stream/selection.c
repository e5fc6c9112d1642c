#include "stream/selection.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "wire/frame.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const Names *sorted_names(Arena *arena, const char **texts, int count)
{
    int kept = 0;
    if (count)
        qsort(texts, (size_t)count, sizeof *texts, compare_texts);
    for (int i = 0; i < count; i++) {
        if (!kept || strcmp(texts[kept - 1], texts[i]) != 0)
            texts[kept++] = texts[i];
    }
    return copy_names(arena, &(Names){.count = kept, .items = texts});
}

const Names *copy_names(Arena *arena, const Names *names)
{
    if (!names)
        return NULL;
    Names copy = names_build(arena, names->items, names->count);
    return arena_copy(arena, &copy, sizeof copy);
}

bool same_names(const Names *a, const Names *b)
{
    if (!a || !b || a->count != b->count)
        return a == b;
    for (int i = 0; i < a->count; i++) {
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    }
    return true;
}

uint64_t hash_names(uint64_t hash, const Names *names)
{
    hash = hash_word(hash, names ? (uint64_t)names->count + 1 : 0);
    for (int i = 0; names && i < names->count; i++)
        hash = hash_bytes(hash, names->items[i], strlen(names->items[i]) + 1);
    return hash;
}

static bool lists(const Names *names, const char *name)
{
    return names && names_find(names, name) >= 0;
}

bool selection_allows(const Selection *selection, const char *name)
{
    return !lists(selection->hidden, name) &&
           (!selection->actors || lists(selection->actors, name) || lists(selection->always, name));
}

static const Names *with_names(Arena *arena, const Names *names, const Names *more)
{
    int count = 0;
    const char **texts = ARENA_TAKE(arena, const char *, (names ? names->count : 0) + more->count);
    for (int i = 0; names && i < names->count; i++)
        texts[count++] = names->items[i];
    for (int i = 0; i < more->count; i++)
        texts[count++] = more->items[i];
    return sorted_names(arena, texts, count);
}

static const Names *without_names(Arena *arena, const Names *names, const Names *fewer)
{
    if (!names)
        return NULL;
    int count = 0;
    const char **texts = ARENA_TAKE(arena, const char *, names->count);
    for (int i = 0; i < names->count; i++) {
        if (!lists(fewer, names->items[i]))
            texts[count++] = names->items[i];
    }
    return copy_names(arena, &(Names){.count = count, .items = texts});
}

void selection_add(Selection *selection, const Names *names, Arena *arena)
{
    selection->hidden = without_names(arena, selection->hidden, names);
    if (selection->actors || selection->has_near)
        selection->always = with_names(arena, selection->always, names);
}

void selection_remove(Selection *selection, const Names *names, Arena *arena)
{
    selection->always = without_names(arena, selection->always, names);
    if (selection->actors)
        selection->actors = without_names(arena, selection->actors, names);
    else
        selection->hidden = with_names(arena, selection->hidden, names);
}

uint64_t selection_hash(const Selection *selection, uint64_t hash)
{
    hash = hash_names(hash, selection->actors);
    hash = hash_names(hash_names(hash, selection->always), selection->hidden);
    if (!selection->has_near)
        return hash;
    const Near *near = &selection->near;
    const double numbers[] = {near->position[0], near->position[1], near->position[2], near->radius,
                              near->margin};
    hash = hash_bytes(hash_text(hash, near->actor), numbers, sizeof numbers);
    return hash_bytes(hash, selection->tiers, sizeof(Tier) * (size_t)selection->tier_count);
}

uint32_t tier_interval(const Tier *tier, uint32_t interval, double tick_rate)
{
    double frames = tier->rate > 0 ? round(tick_rate / tier->rate / interval) : 1;
    uint32_t most = MIN(UINT32_MAX / interval, (uint32_t)MAX_RECORD_PERIOD);
    return interval * (uint32_t)CLAMP(frames, 1, most);
}
