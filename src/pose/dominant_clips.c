#include "pose/dominant_clips.h"

#include "base/memory.h"

typedef struct {
    DominantClips clips;
    float weight;
} Term;

static void add_clip(DominantClips *sum, DominantClip playing)
{
    int place = 0, lightest = 0;
    while (place < sum->count && sum->items[place].clip <= playing.clip) {
        DominantClip *there = &sum->items[place++];
        if (there->clip == playing.clip && there->time == playing.time) {
            there->weight += playing.weight;
            return;
        }
    }
    for (int i = sum->count++; i > place; i--)
        sum->items[i] = sum->items[i - 1];
    sum->items[place] = playing;
    if (sum->count <= MAX_DOMINANT_CLIPS)
        return;
    for (int i = 1; i < sum->count; i++)
        lightest = sum->items[i].weight < sum->items[lightest].weight ? i : lightest;
    for (sum->count--; lightest < sum->count; lightest++)
        sum->items[lightest] = sum->items[lightest + 1];
}

static DominantClips mix(const Term *terms, int count)
{
    DominantClips sum = {0};
    for (const Term *term = terms; term < terms + count; term++) {
        for (int i = 0; i < term->clips.count; i++) {
            DominantClip playing = term->clips.items[i];
            playing.weight *= term->weight;
            if (playing.weight > 0)
                add_clip(&sum, playing);
        }
    }
    float total = 0;
    for (int i = 0; i < sum.count; i++)
        total += sum.items[i].weight;
    for (int i = 0; i < sum.count; i++)
        sum.items[i].weight /= total;
    return sum;
}

DominantClips recipe_dominant_clips(const PoseLibrary *library, Recipe recipe, Arena *scratch)
{
    Term *stack = ARENA_TAKE(scratch, Term, recipe.count), *top = stack;
    DominantClips below = {0};
    for (const Op *op = recipe.ops; op < recipe.ops + recipe.count; op++) {
        switch ((OpKind)op->kind) {
        case OP_SAMPLE:
            *top++ = (Term){{{{op->index, op->time, 1}}, 1}, op->weight};
            break;
        case OP_BELOW:
            *top++ = (Term){below, op->weight};
            break;
        case OP_STORED:
        case OP_IDENTITY:
            *top++ = (Term){.weight = op->weight};
            break;
        case OP_BLEND:
            top -= op->index;
            *top = (Term){mix(top, op->index), op->weight};
            top++;
            break;
        case OP_ADD:
            top--;
            break;
        case OP_OFFSET:
        case OP_ROTATIONS:
            break;
        case OP_LAYER:
            top--;
            if (!library->layers[op->layer].mask && !library->layers[op->layer].additive)
                below = mix((Term[]){{below, 1 - op->weight}, {top->clips, op->weight}}, 2);
            break;
        }
    }
    return top > stack ? top[-1].clips : below;
}
