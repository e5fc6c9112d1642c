/* For the methods that can look into history. */
#pragma once
#include "base/json_write.h"
#include "history/history_time.h"
#include "rpc/method.h"

/* Reads `time` and `rate`, and writes the moment's `tick` and `time`. */
static inline bool call_moment(Call *call, HistoryTime *moment)
{
    if (!history_time_find(call->session->world, call_numbers(call, "time"),
                           call_numbers(call, "rate"), moment, &call->err))
        return false;
    json_integer(call->result, "tick", moment->tick);
    json_double(call->result, "time", moment->time);
    return true;
}
