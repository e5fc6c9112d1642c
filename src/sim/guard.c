#include "sim/guard.h"

static _Thread_local Guard *current;

Guard *guard_current(void)
{
    return current;
}

void guard_enter(Guard *guard)
{
    environment_set_default(&guard->host);
    current = guard;
}

void guard_leave(Guard *guard)
{
    current = NULL;
    environment_restore(&guard->host);
}

_Noreturn void guard_escape(AnimdSimStatus failure)
{
    current->failure = failure;
    longjmp(current->escape, 1);
}
