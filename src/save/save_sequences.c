/* The steps that an actor's sequences have reached. */
#include "save/parts.h"
#include "world/sequences.h"

_Static_assert(sizeof(StepState) == 40, "give each member a key in STEP");
_Static_assert(STEP_RUNNING == 1 && STEP_STARTING == 4, "saves hold these numbers");

static const SavedMember STEP[] = {
    MEMBER("status", StepState, status, AS_I32, 1, STEP_STARTING),
    MEMBER("count", StepState, count, AS_I32, 1, 0),
    MEMBER("elapsed", StepState, elapsed, AS_DOUBLE, 1, MAX_NUMBER),
    MEMBER("kept", StepState, kept, AS_DOUBLE, 3, MAX_NUMBER),
    {0},
};

void put_sequences(Buffer *out, const Actor *actor)
{
    const Sequences *sequences = &actor->character->sequences;
    for (int i = 0; i < sequences->names.count; i++) {
        const Sequence *sequence = &sequences->items[i];
        const StepState *states = actor_steps(actor, sequence);
        if (!actor_is_running(actor, sequence))
            continue;
        size_t opened = node_open(out, "sequence");
        put_text(out, "name", sequences->names.items[i]);
        for (int j = 0; j < sequence->paths.count; j++) {
            if (states[j].status == STEP_IDLE)
                continue;
            size_t step = node_open(out, "step");
            put_text(out, "path", sequence->paths.items[j]);
            put_members(out, STEP, ONE(&states[j]));
            node_close(out, step);
        }
        node_close(out, opened);
    }
}

static int find_text(const Names *names, Fields node, const char *key)
{
    const char *text = get_text(node, key);
    return names_find(names, text ? text : "");
}

static bool get_steps(Fields node, const Sequence *sequence, StepState *states)
{
    bool fits = true;
    for (Fields saved; node_next(&node, "step", &saved, NULL);) {
        int step = find_text(&sequence->paths, saved, "path");
        fits &= step >= 0;
        if (step < 0)
            continue;
        get_members(saved, STEP, ONE(&states[step]));
        int32_t status = states[step].status;
        node_require(saved, status > STEP_IDLE && (status == STEP_STARTING) <= (step == 0),
                     "status");
        node_require(saved, states[step].count >= 0, "count");
    }
    return fits;
}

bool get_sequences(Fields node, Actor *actor)
{
    const Sequences *sequences = &actor->character->sequences;
    bool fits = true;
    for (Fields saved; node_next(&node, "sequence", &saved, NULL);) {
        int index = find_text(&sequences->names, saved, "name");
        const Sequence *sequence = index < 0 ? NULL : &sequences->items[index];
        fits &= sequence && get_steps(saved, sequence, actor_steps(actor, sequence));
    }
    return fits;
}
