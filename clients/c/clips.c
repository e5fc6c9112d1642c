#include "clips.h"

#include <math.h>
#include <string.h>

enum { MAX_PLAYING = 4 };

/* Four curves. Times are in milliseconds, and an empty slot has no weight. */
typedef struct {
    float clip, time, length, weight;
} Slot;

bool carries_clips(const AnimdRig *rig)
{
    return !rig->joint_count && rig->curve_count == 4 * MAX_PLAYING &&
           strcmp(rig->curve_names[0], "clip.0") == 0;
}

static void read_slots(const float *curves, Slot *slots)
{
    memcpy(slots, curves, sizeof *slots * MAX_PLAYING);
    for (int i = 0; i < MAX_PLAYING; i++)
        slots[i].clip = roundf(slots[i].clip);
}

/* From one time to another, the shorter way round the loop. */
static float gap(const Slot *from, const Slot *to)
{
    float step = to->time - from->time;
    return from->length > 0 ? step - from->length * floorf(step / from->length + 0.5f) : 0;
}

/* A clip may play twice over, as when it restarts, so this takes the nearest in time. */
static Slot *find_next(const Slot *slot, Slot *later)
{
    Slot *next = NULL;
    for (Slot *each = later; each < later + MAX_PLAYING; each++) {
        if (each->weight > 0 && each->clip == slot->clip &&
            (!next || fabsf(gap(slot, each)) < fabsf(gap(slot, next))))
            next = each;
    }
    return next;
}

static void advance(Slot *slot, const Slot *next, float amount)
{
    bool wraps = slot->length > 0 && fabsf(next->time - slot->time) > slot->length / 2;
    slot->time += gap(slot, next) * amount;
    if (wraps)
        slot->time -= slot->length * floorf(slot->time / slot->length);
    slot->weight += (next->weight - slot->weight) * amount;
}

static Slot take_heaviest(Slot *slots, int count)
{
    Slot *heaviest = slots;
    for (int i = 1; i < count; i++)
        heaviest = slots[i].weight > heaviest->weight ? &slots[i] : heaviest;
    Slot taken = heaviest->weight > 0 ? *heaviest : (Slot){0};
    heaviest->weight = 0;
    return taken;
}

void blend_clips(const float *from, const float *to, float amount, float *out)
{
    Slot slots[2 * MAX_PLAYING], *later = slots + MAX_PLAYING, kept[MAX_PLAYING];
    read_slots(from, slots);
    read_slots(to, later);
    for (Slot *slot = slots; slot < later; slot++) {
        Slot *next = slot->weight > 0 ? find_next(slot, later) : NULL;
        if (next) {
            advance(slot, next, amount);
            next->weight = 0;
        } else {
            slot->weight *= 1 - amount;
        }
    }
    for (int i = 0; i < MAX_PLAYING; i++)
        later[i].weight *= amount;
    for (int i = 0; i < MAX_PLAYING; i++)
        kept[i] = take_heaviest(slots, 2 * MAX_PLAYING);
    memcpy(out, kept, sizeof kept);
}
