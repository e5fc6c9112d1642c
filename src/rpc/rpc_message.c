#include "rpc/rpc_message.h"

#include <assert.h>
#include <string.h>

#include "base/json_write.h"
#include "io/input_json.h"

#define EXAMPLE_REQUEST "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.get\",\"params\":{}}"

/* Bytes that a message, its replies or a world's waiting inputs may take without asking. */
enum { UNCHECKED_SIZE = 32 << 10, UNCHECKED_PENDING = 1 << 20 };

static void open_reply(Buffer *out)
{
    json_open_object(out, NULL);
    json_text(out, "jsonrpc", "2.0");
}

static bool is_valid_id(const cJSON *id)
{
    return cJSON_IsString(id) || cJSON_IsNumber(id) || cJSON_IsNull(id);
}

static void echo_id(Buffer *out, const cJSON *id)
{
    if (cJSON_IsNumber(id))
        json_verbatim(out, "id",
                      (Bytes){(const uint8_t *)id->valuestring, strlen(id->valuestring)});
    else
        json_text(out, "id", cJSON_GetStringValue(id));
}

static void open_reply_with_id(RpcMessage *rpc)
{
    open_reply(&rpc->replies);
    if (rpc->binary.data && rpc->bulk.request)
        json_integer(&rpc->replies, "id", rpc->bulk.request);
    else
        echo_id(&rpc->replies, json_member(rpc->request, "id"));
}

static void close_with_error(Buffer *out, int code, const char *message)
{
    json_open_object(out, "error");
    json_integer(out, "code", code);
    json_text(out, "message", message);
    json_close_object(out);
    json_close_object(out);
}

void rpc_write_error(Buffer *out, int code, const char *message)
{
    open_reply(out);
    json_null(out, "id");
    close_with_error(out, code, message);
}

void rpc_send_error(Peer *peer, int code, const char *message)
{
    Buffer out = {0};
    rpc_write_error(&out, code, message);
    peer->send(peer, MESSAGE_TEXT, buffer_bytes(&out), (Bytes){0});
    buffer_free(&out);
}

static void next_request(RpcMessage *rpc)
{
    rpc->request = rpc->is_batch ? rpc->request->next : NULL;
    rpc->method = NULL;
    if (rpc->continuation.release)
        rpc->continuation.release(rpc->continuation.kept);
    rpc->continuation = (Continuation){0};
    rpc->binary = (Bytes){0};
}

/* A notification gets no reply, not even an error, unless it is too broken to be known as one. */
static void fail(RpcMessage *rpc, int code, const Error *err)
{
    if (rpc->binary.data || code == RPC_INVALID_REQUEST || json_member(rpc->request, "id")) {
        open_reply_with_id(rpc);
        close_with_error(&rpc->replies, code, err->message);
    }
    next_request(rpc);
}

static const char *world_of(const RpcMessage *rpc, const cJSON *request)
{
    const Grant *grant = peer_grant(rpc->peer);
    const char *world = cJSON_GetStringValue(json_member(json_member(request, "params"), "world"));
    return world ? world : grant ? grant->world : "main";
}

static void begin_batch(RpcMessage *rpc)
{
    Error err;
    if (!limit_allows(rpc->peer->limits, LIMIT_BATCH, cJSON_GetArraySize(rpc->root), &err)) {
        rpc_send_error(rpc->peer, RPC_INVALID_REQUEST, err.message);
        return;
    }
    rpc->is_batch = true;
    rpc->request = rpc->root->child;
    const char *first = world_of(rpc, rpc->request);
    for (const cJSON *request = rpc->request; request; request = request->next)
        rpc->spans_worlds |= strcmp(world_of(rpc, request), first) != 0;
}

/* A controller's messages drive its worlds, so they are the last to be refused. */
static MemoryPurpose purpose_of(const RpcMessage *rpc)
{
    return rpc->peer->role == ACCESS_CONTROL ? FOR_SURVIVAL : FOR_EXTRAS;
}

static void note_held(const RpcMessage *rpc)
{
    memory_account_set(rpc->peer->memory, HELD_REQUEST, rpc->tree_size + rpc->replies.size);
}

/* A value is a node and two small strings. */
static size_t estimate_tree_size(Bytes text)
{
    size_t values = 0;
    for (size_t i = 0; i < text.size; i++)
        values += text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
    return text.size + values * 2 * sizeof(cJSON);
}

static void begin_text(RpcMessage *rpc, Bytes message)
{
    Error err;
    size_t tree_size = message.size > UNCHECKED_SIZE ? estimate_tree_size(message) : 0;
    if (tree_size && !memory_reserve(rpc->peer->memory, tree_size, purpose_of(rpc), &err)) {
        error_prepend(&err, "a message of %zu KiB was not read: ", message.size >> 10);
        rpc_send_error(rpc->peer, RPC_WRONG_STATE, err.message);
        return;
    }
    rpc->tree_size = tree_size;
    note_held(rpc);
    rpc->root = json_parse_within(message, (int)rpc->peer->limits->of[LIMIT_NESTING], &err);
    memory_settle(rpc->peer->memory);
    if (!rpc->root) {
        Error advised;
        error_format(&advised, "%.300s; a request is one line of JSON, as in %s", err.message,
                     EXAMPLE_REQUEST);
        rpc_send_error(rpc->peer, RPC_PARSE_ERROR, advised.message);
    } else if (cJSON_IsArray(rpc->root) && rpc->root->child) {
        begin_batch(rpc);
    } else {
        rpc->request = rpc->root;
    }
}

void rpc_message_begin(RpcMessage *rpc, Peer *peer, MessageKind kind, Bytes message)
{
    *rpc = (RpcMessage){.peer = peer, .size = message.size, .replies = rpc->replies};
    Error err;
    if (kind == MESSAGE_TEXT)
        begin_text(rpc, message);
    else if (bulk_read_header(message, &rpc->bulk, &err))
        rpc->binary = message;
    else
        rpc_send_error(peer, RPC_INVALID_REQUEST, err.message);
}

/* Other members are ignored, unless they look like the missing params, misspelt or misplaced. */
static bool check_members(const Method *method, const cJSON *request, Error *err)
{
    if (json_member(request, "params"))
        return true;
    for (const cJSON *member = request->child; member; member = member->next) {
        const char *name = member->string;
        if (cJSON_IsObject(member) || method_takes(method, name))
            return FAIL(err, "a request has no member '%.200s'; its arguments go in \"params\"",
                        name);
    }
    return true;
}

static bool check_envelope(const cJSON *request, Error *err)
{
    const cJSON *id = json_member(request, "id");
    const char *version = cJSON_GetStringValue(json_member(request, "jsonrpc"));
    if (!cJSON_IsObject(request))
        return FAIL(err, "a request is an object, as in %s", EXAMPLE_REQUEST);
    if (!version || strcmp(version, "2.0") != 0)
        return FAIL(err, "a request needs \"jsonrpc\":\"2.0\"");
    if (id && !is_valid_id(id))
        return FAIL(err, "a request's id is a string or a number, not %s", json_type_name(id));
    return cJSON_IsString(json_member(request, "method")) ||
           FAIL(err, "a request needs a string as its method");
}

static bool check_lists(const RpcMessage *rpc, Error *err)
{
    const cJSON *params = json_member(rpc->request, "params");
    if (rpc->peer->role == ACCESS_CONTROL || !params)
        return true;
    for (const cJSON *arg = params->child; arg; arg = arg->next) {
        int count = 0;
        for (const cJSON *item = arg->child; item && count <= MAX_READERS_LIST; item = item->next)
            count++;
        if (count > MAX_READERS_LIST)
            return FAIL(err, "argument '%.200s' can hold at most %d items, for the role '%s'",
                        arg->string ? arg->string : "", MAX_READERS_LIST,
                        role_name(rpc->peer->role));
    }
    return true;
}

static bool make_room_for_replies(RpcMessage *rpc, Error *err)
{
    size_t size = rpc->replies.size;
    if (size < MAX(rpc->replies_allowed, (size_t)UNCHECKED_SIZE))
        return true;
    note_held(rpc);
    if (!memory_make_room(rpc->peer->memory, 2 * size, purpose_of(rpc), err))
        return FAIL_IN(err, "not run: ");
    rpc->replies_allowed = 2 * size;
    return true;
}

static void check_request(RpcMessage *rpc)
{
    Error err;
    if (!check_envelope(rpc->request, &err)) {
        fail(rpc, RPC_INVALID_REQUEST, &err);
        return;
    }
    rpc->method = method_find(json_member(rpc->request, "method")->valuestring, &err);
    if (!rpc->method)
        fail(rpc, RPC_NO_METHOD, &err);
    else if (!check_members(rpc->method, rpc->request, &err) || !check_lists(rpc, &err) ||
             !method_check_args(rpc->method, json_member(rpc->request, "params"), &err))
        fail(rpc, RPC_INVALID_PARAMS, &err);
    else if (rpc->replies.size > MAX_REPLY)
        fail(rpc, RPC_WRONG_STATE, &(Error){"not run: the batch has 32 MiB of replies"});
    else if (!make_room_for_replies(rpc, &err))
        fail(rpc, RPC_WRONG_STATE, &err);
}

bool rpc_message_skip_invalid(RpcMessage *rpc)
{
    if (!rpc->request || rpc->method)
        return false;
    check_request(rpc);
    return !rpc->method;
}

bool rpc_message_next(RpcMessage *rpc, MethodKind *needs, const char **world)
{
    if (rpc->binary.data) {
        *needs = NEEDS_WORLD;
        *world = rpc->bulk.world;
        return true;
    }
    while (rpc->request && !rpc->method)
        check_request(rpc);
    if (!rpc->request)
        return false;
    *needs = rpc->method->needs;
    *world = world_of(rpc, rpc->request);
    return true;
}

static bool submit(RpcMessage *rpc, Call *call)
{
    Input input;
    if (!rpc->binary.data)
        input = input_from_json(rpc->method->input, call->args, call->scratch);
    else if (!bulk_read_input(rpc->binary, call->session->world, call->scratch, &input, &call->err))
        return false;
    bool piles_up = call->session->rollback->pending.bytes > UNCHECKED_PENDING &&
                    input_tick(&input, 0) > call->session->world->tick;
    if ((piles_up || input.kind == INPUT_ACTOR_SPAWN) && !call_make_room(call, 0, FOR_PLAY))
        return false;
    SubmitResult result = {.status = SUBMIT_WRONG_STATE};
    if (!rollback_check_lead(call->session->rollback, &input, &call->err) ||
        !session_submit(call->session, &rpc->inputs, &input, &result, &call->err)) {
        call->code = result.status == SUBMIT_WRONG_STATE ? RPC_WRONG_STATE : RPC_INVALID_PARAMS;
        return false;
    }
    if (input.kind == INPUT_ACTOR_SPAWN) {
        json_text(call->result, "actor", result.actor);
        json_integer(call->result, "id", result.public_id);
    } else if (input.kind == INPUT_WORLD_SET && result.status == SUBMIT_APPLIED) {
        call_write_weather(call);
    } else if (result.skipped.count) {
        json_open_array(call->result, "skipped");
        for (int i = 0; i < result.skipped.count; i++)
            json_integer(call->result, NULL, result.skipped.ids[i]);
        json_close_array(call->result);
    }
    return true;
}

static bool handle(RpcMessage *rpc, Call *call)
{
    if (rpc->binary.data || rpc->method->needs == CHANGES_WORLD)
        return call_may_change(call) && submit(rpc, call);
    input_batch_end(&rpc->inputs);
    /* It is beside the params, since a daemon that does not know it must ignore it. */
    if (cJSON_IsTrue(json_member(rpc->request, "acknowledges")) &&
        pacer_start(rpc->peer->pacer, pacer_now()))
        peer_report_lag(rpc->peer, 0);
    if (!rpc->continuation.rest)
        return rpc->method->handle(call);
    rpc->continuation.unfinished = false;
    return call_make_room(call, 0, purpose_of(rpc)) && rpc->continuation.rest(call);
}

void rpc_message_run(RpcMessage *rpc, Call *call)
{
    assert(rpc->method || rpc->binary.data);
    Buffer *out = &rpc->replies;
    if (!rpc->continuation.unfinished) {
        rpc->reply_start = out->size;
        open_reply_with_id(rpc);
        json_open_object(out, "result");
    }
    call->continuation = &rpc->continuation;
    call->args = json_member(rpc->request, "params");
    call->peer = rpc->peer;
    call->result = out;
    call->code = RPC_INVALID_PARAMS;

    ArenaMark mark = arena_mark(call->scratch);
    bool succeeded = handle(rpc, call);
    memory_settle(rpc->peer->memory);
    arena_rewind(call->scratch, mark);
    if (succeeded && rpc->continuation.unfinished)
        return;
    json_close_object(out);
    json_close_object(out);
    bool awaited =
        rpc->binary.data ? rpc->bulk.request != 0 : json_member(rpc->request, "id") != NULL;
    if (!succeeded || !awaited)
        out->size = rpc->reply_start;
    if (succeeded)
        next_request(rpc);
    else
        fail(rpc, call->code, &call->err);
}

void rpc_message_refuse(RpcMessage *rpc, int code, const Error *err)
{
    if (rpc->continuation.unfinished)
        rpc->replies.size = rpc->reply_start;
    fail(rpc, code, err);
}

/* Answers every request of a message with an error, in place of the replies that it had. */
static void refuse_unstored(Bytes replies, const Error *cause, Buffer *out)
{
    Error err = *cause;
    error_prepend(&err, "not stored, so a crash would undo what it has changed: ");
    cJSON *root = json_parse(replies, &(Error){0});
    bool is_batch = cJSON_IsArray(root);
    const cJSON *reply = is_batch ? root->child : root;
    if (is_batch)
        json_open_array(out, NULL);
    do {
        open_reply(out);
        echo_id(out, json_member(reply, "id"));
        close_with_error(out, RPC_WRONG_STATE, err.message);
    } while (reply && (reply = reply->next) != NULL);
    if (is_batch)
        json_close_array(out);
    cJSON_Delete(root);
}

void rpc_message_finish(RpcMessage *rpc, Hold hold)
{
    enum { MAX_KEPT = 64 * 1024 };
    Buffer *out = &rpc->replies;
    input_batch_end(&rpc->inputs);
    if (out->size) {
        Bytes head = {(const uint8_t *)"[", rpc->is_batch};
        if (rpc->is_batch)
            json_close_array(out);
        hold.refuse = refuse_unstored;
        peer_send_held(rpc->peer, &hold, MESSAGE_TEXT, head, buffer_bytes(out));
    }
    out->size = 0;
    if (out->capacity > MAX_KEPT)
        buffer_free(out);
    cJSON_Delete(rpc->root);
    rpc->root = NULL;
    rpc->tree_size = 0;
    note_held(rpc);
}
