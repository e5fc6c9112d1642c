/* The time in history that a request asks about. */
#pragma once
#include "base/json_write.h"
#include "history/history_time.h"
#include "rpc/method.h"
#include "stream/stream.h"

/* Reads `format`. By default it is that of the view, which may be NULL, or else of those who are
 * sent frames at the rate. */
static inline bool call_rewinds_recipes(Call *call, const View *view, bool *as_recipes)
{
    static const char *const formats[] = {"recipe", "packed", "raw", "json"};
    const double *rate = call_numbers(call, "rate");
    double interval = rate ? round(call->session->world->definition->tick_rate / *rate) : 1;
    bool by_default =
        view && view->interval
            ? view->takes_recipes
            : call_arg(call, "time") &&
                  encoder_pool_sends_recipes(&stream_of(call->session)->encoders, MAX(interval, 1));
    int format = call_choice(call, "format", formats, COUNT_OF(formats), !by_default);
    *as_recipes = format == 0;
    return format >= 0;
}

/* Reads `time`, `rate` and `format`, and writes the `tick` and `time` that they lead to. */
static inline bool call_history_time(Call *call, HistoryTime *when)
{
    bool as_recipes;
    if (!call_rewinds_recipes(call, NULL, &as_recipes) ||
        !history_time_find(call->session->world, call_numbers(call, "time"),
                           call_numbers(call, "rate"), when, &call->err))
        return false;
    if (as_recipes)
        history_time_use_recipes(when);
    json_integer(call->result, "tick", when->tick);
    json_double(call->result, "time", when->time);
    return true;
}
