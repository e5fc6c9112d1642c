/* The time in history that a request asks about. */
#pragma once
#include "base/json_write.h"
#include "history/history_time.h"
#include "rpc/method.h"

/* Reads `time` and `rate`, and writes the `tick` and `time` that they lead to. */
static inline bool call_history_time(Call *call, HistoryTime *when)
{
    if (!history_time_find(call->session->world, call_numbers(call, "time"),
                           call_numbers(call, "rate"), when, &call->err))
        return false;
    json_integer(call->result, "tick", when->tick);
    json_double(call->result, "time", when->time);
    return true;
}
