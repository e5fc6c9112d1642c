/* Several requests in one message. */
#include "base/json_write.h"
#include "client.h"
#include "scan.h"

static bool check_calls(AnimdClient *client, const AnimdCall *calls, int count)
{
    for (int i = 0; i < count; i++) {
        Bytes params;
        if (!client_check_params(client, calls[i].params, &params))
            return FAIL_IN(&client->error, "call %d, %s: ", i, calls[i].method);
    }
    return true;
}

/* Returns the first request's number, or 0. */
static uint32_t send_calls(AnimdClient *client, const AnimdCall *calls, int count)
{
    uint32_t first = client_next_request(client);
    buffer_add_byte(&client->transport->outgoing, '[');
    for (int i = 0; i < count; i++) {
        if (i)
            buffer_add_byte(&client->transport->outgoing, ',');
        client_write_request(client, i ? client_next_request(client) : first, calls[i].method,
                             params_text(calls[i].params));
    }
    buffer_add_byte(&client->transport->outgoing, ']');
    return client_end_line(client, true) ? first : 0;
}

static bool read_outcome(AnimdClient *client, Bytes reply, AnimdCall *call)
{
    const char *result = client_read_reply(client, reply);
    call->result = result ? arena_text(&client->outcomes, result) : NULL;
    call->error = result ? NULL : arena_text(&client->outcomes, client->error.message);
    call->error_code = result ? 0 : client->error_code;
    return result != NULL;
}

static bool read_outcomes(AnimdClient *client, AnimdCall *calls, int count)
{
    Bytes replies = buffer_bytes(&client->reply), reply = replies;
    bool is_list = replies.data[0] == '[';
    const AnimdCall *failed = NULL;
    for (int i = 0; i < count; i++) {
        /* A batch that is refused whole has one reply, which goes for every call. */
        if (is_list)
            scan_next_item(&replies, !i, &reply);
        if (!read_outcome(client, reply, &calls[i]) && !failed)
            failed = &calls[i];
    }
    if (failed) {
        client_fail(client, "%s", failed->error);
        client->error_code = failed->error_code;
    }
    return !failed;
}

int32_t animd_batch(AnimdClient *client, AnimdCall *calls, int32_t count, double timeout)
{
    if (count <= 0)
        return 1;
    double deadline = deadline_after(timeout);
    bool ready = check_calls(client, calls, count) && client_ensure_connected(client, deadline);
    uint32_t request = ready ? send_calls(client, calls, count) : 0;
    arena_rewind(&client->outcomes, (ArenaMark){0});
    if (request && client_wait(client, request, deadline))
        return read_outcomes(client, calls, count);
    const char *error = arena_text(&client->outcomes, client->error.message);
    for (int i = 0; i < count; i++)
        calls[i] = (AnimdCall){calls[i].method, calls[i].params, .error = error};
    return 0;
}
