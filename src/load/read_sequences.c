/* A character's sequences, from the compiler's tables. */
#include "load/table_reader.h"

static const Walk *read_walk(const TableReader *reader)
{
    Walk *walk = ARENA_NEW(reader->arena, Walk, 1);
    *walk = (Walk){.to = READ_LIST(reader, "to", Value, item_value, NULL),
                   .face = READ_LIST(reader, "face", Value, item_value, NULL),
                   .forward = read_vec3(reader, "forward"),
                   .speed = read_value(reader, "speed"),
                   .within = read_number(reader, "within"),
                   .acceleration = read_number(reader, "acceleration"),
                   .turn_rate = read_radians(reader, "turn_rate"),
                   .velocity_param = read_int(reader, "velocity_param")};
    return walk;
}

static TransitionSpec read_entry(const TableReader *reader)
{
    return (TransitionSpec){
        .target = read_int(reader, "state"),
        .restart = true,
        .seek = read_flag(reader, "time"),
        .offset = read_number(reader, "time"),
        .fade = {.seconds = read_number(reader, "fade"),
                 .curve = read_flag(reader, "inertial") ? CURVE_INERTIAL : CURVE_LINEAR}};
}

static void item_step(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"list",     "call", "delay", "event",  "condition",
                                        "state",    "play", "walk",  "branch", "loop",
                                        "parallel", "race", NULL};
    SequenceStep *step = item;
    *step = (SequenceStep){.kind = read_choice(reader, "kind", kinds),
                           .end = read_int(reader, "after"),
                           .otherwise = read_int(reader, "otherwise"),
                           .line = read_int(reader, "line"),
                           .timeout = read_number(reader, "timeout"),
                           .function = read_int(reader, "fn")};
    step->conditions =
        READ_LIST(reader, "tests", Condition, item_condition, &step->condition_count);
    if (step->kind == SEQUENCE_DELAY) {
        step->seconds = read_value(reader, "seconds");
    } else if (step->kind == SEQUENCE_EVENT) {
        step->event = read_string(reader, "event");
    } else if (step->kind == SEQUENCE_STATE || step->kind == SEQUENCE_PLAY) {
        step->state.layer = read_int(reader, "layer");
        step->state.entry = read_entry(reader);
        step->state.lead = read_number(reader, "lead");
    } else if (step->kind == SEQUENCE_WALK) {
        step->walk = read_walk(reader);
    } else if (step->kind == SEQUENCE_LOOP) {
        step->rounds = read_int(reader, "rounds");
    }
}

static void item_sequence(const TableReader *reader, void *item)
{
    *(Sequence *)item =
        (Sequence){.steps = READ_LIST(reader, "steps", SequenceStep, item_step, NULL),
                   .paths = read_names(reader, "steps", "path"),
                   .done_param = read_int(reader, "done_param")};
}

void read_sequences(const TableReader *reader, Character *character)
{
    Sequence *items = READ_LIST(reader, "sequences", Sequence, item_sequence, NULL);
    Sequences *sequences = &character->sequences;
    *sequences = (Sequences){.items = items, .names = read_names(reader, "sequences", "name")};
    for (int i = 0; i < sequences->names.count; i++) {
        items[i].first_state = sequences->step_count;
        sequences->step_count += items[i].paths.count;
    }
}
