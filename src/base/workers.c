#include "base/workers.h"

static void run_in_turn(void *scratch, int count, WorkerTask *task, void *argument)
{
    ArenaMark mark = arena_mark(scratch);
    for (int index = 0; index < count; index++) {
        task(argument, index, scratch);
        arena_rewind(scratch, mark);
    }
}

static Arena *own_scratch(void *scratch)
{
    return scratch;
}

Workers workers_serial(Arena *scratch)
{
    return (Workers){scratch, run_in_turn, own_scratch, NULL};
}
