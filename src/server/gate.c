#include "server/gate.h"

void gate_init(Gate *gate, Threads *threads, bool held)
{
    *gate = (Gate){threads, .held = held, .waiting_end = &gate->waiting};
    uv_mutex_init(&gate->lock);
}

void gate_free(Gate *gate)
{
    uv_mutex_destroy(&gate->lock);
}

bool gate_enter(Gate *gate, Turn *turn)
{
    uv_mutex_lock(&gate->lock);
    bool entered = turn->granted || !gate->held;
    turn->granted = false;
    gate->held = true;
    if (!entered) {
        turn->next = NULL;
        *gate->waiting_end = turn;
        gate->waiting_end = &turn->next;
    }
    uv_mutex_unlock(&gate->lock);
    return entered;
}

void gate_leave(Gate *gate)
{
    uv_mutex_lock(&gate->lock);
    Turn *turn = gate->waiting;
    gate->held = turn != NULL;
    if (turn) {
        gate->waiting = turn->next;
        if (!gate->waiting)
            gate->waiting_end = &gate->waiting;
        turn->granted = true;
    }
    uv_mutex_unlock(&gate->lock);
    if (turn)
        threads_post(gate->threads, &turn->job);
}
