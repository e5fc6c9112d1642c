/* acknowledge: a client's part in pacing its frames. */
#include "rpc/method.h"

HANDLER(acknowledge)
{
    const double *subscription = call_numbers(call, "subscription"),
                 *sequence = call_numbers(call, "sequence"), *waited = call_numbers(call, "waited");
    if (!subscription != !sequence)
        return FAIL(&call->err,
                    "give both a frame's 'subscription' and its 'sequence', or neither");
    if (sequence &&
        (*subscription < 1 || *sequence < 0 || MAX(*subscription, *sequence) > UINT32_MAX))
        return FAIL(&call->err, "'subscription' and 'sequence' must be those of a frame's header");
    if (waited && *waited < 0)
        return FAIL(&call->err, "'waited' cannot be negative");
    FrameId frame =
        sequence ? (FrameId){(uint32_t)*subscription, (uint32_t)*sequence} : (FrameId){0};
    double lag;
    if (pacer_acknowledge(call->peer->pacer, sequence ? &frame : NULL, waited ? *waited : 0,
                          pacer_now(), &lag))
        peer_report_lag(call->peer, lag);
    return true;
}
