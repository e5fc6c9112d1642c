#include "rpc/rpc_message.h"

#include <string.h>

#include "base/json_write.h"
#include "rpc/input_json.h"

#define EXAMPLE_REQUEST "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.get\",\"params\":{}}"

static void open_reply(Buffer *out)
{
    json_open_object(out, NULL);
    json_text(out, "jsonrpc", "2.0");
}

static bool is_valid_id(const cJSON *id)
{
    return cJSON_IsString(id) || cJSON_IsNumber(id) || cJSON_IsNull(id);
}

static void open_own_reply(RpcMessage *exchange)
{
    Buffer *out = &exchange->replies;
    const cJSON *id = json_member(exchange->request, "id");
    open_reply(out);
    if (exchange->binary.data && exchange->bulk.request)
        json_integer(out, "id", exchange->bulk.request);
    else if (cJSON_IsNumber(id))
        json_verbatim(out, "id",
                      (Bytes){(const uint8_t *)id->valuestring, strlen(id->valuestring)});
    else
        json_text(out, "id", cJSON_GetStringValue(id));
}

static void close_with_error(Buffer *out, int code, const char *message)
{
    json_open_object(out, "error");
    json_integer(out, "code", code);
    json_text(out, "message", message);
    json_close_object(out);
    json_close_object(out);
}

void rpc_send_error(Peer *peer, int code, const char *message)
{
    Buffer out = {0};
    open_reply(&out);
    json_null(&out, "id");
    close_with_error(&out, code, message);
    peer->send(peer, MESSAGE_TEXT, buffer_bytes(&out), (Bytes){0});
    buffer_free(&out);
}

static void move_on(RpcMessage *exchange)
{
    exchange->request = exchange->is_batch ? exchange->request->next : NULL;
    exchange->method = NULL;
    exchange->progress = (Continuation){0};
    exchange->binary = (Bytes){0};
}

/* A notification gets no reply, not even an error, unless it is too broken to be known as one. */
static void fail(RpcMessage *exchange, int code, const Error *err)
{
    if (exchange->binary.data || code == RPC_INVALID_REQUEST ||
        json_member(exchange->request, "id")) {
        open_own_reply(exchange);
        close_with_error(&exchange->replies, code, err->message);
    }
    move_on(exchange);
}

static const char *world_of(const cJSON *request)
{
    const char *world = cJSON_GetStringValue(json_member(json_member(request, "params"), "world"));
    return world ? world : "main";
}

static void begin_batch(RpcMessage *exchange)
{
    Error err;
    if (!limit_allows(exchange->peer->limits, LIMIT_BATCH, cJSON_GetArraySize(exchange->root),
                      &err)) {
        rpc_send_error(exchange->peer, RPC_INVALID_REQUEST, err.message);
        return;
    }
    exchange->is_batch = true;
    exchange->request = exchange->root->child;
    const char *first = world_of(exchange->request);
    for (const cJSON *request = exchange->request; request; request = request->next)
        exchange->spans_worlds |= strcmp(world_of(request), first) != 0;
}

static void begin_text(RpcMessage *exchange, Bytes message)
{
    Error err;
    exchange->root =
        json_parse_within(message, (int)exchange->peer->limits->of[LIMIT_NESTING], &err);
    if (!exchange->root) {
        Error advised;
        error_format(&advised, "%.300s; a request is one line of JSON, as in %s", err.message,
                     EXAMPLE_REQUEST);
        rpc_send_error(exchange->peer, RPC_PARSE_ERROR, advised.message);
    } else if (cJSON_IsArray(exchange->root) && exchange->root->child) {
        begin_batch(exchange);
    } else {
        exchange->request = exchange->root;
    }
}

void rpc_message_begin(RpcMessage *exchange, Peer *peer, MessageKind kind, Bytes message)
{
    *exchange = (RpcMessage){.peer = peer, .replies = exchange->replies};
    Error err;
    if (kind == MESSAGE_TEXT)
        begin_text(exchange, message);
    else if (bulk_read_header(message, &exchange->bulk, &err))
        exchange->binary = message;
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

static void check_request(RpcMessage *exchange)
{
    Error err;
    if (!check_envelope(exchange->request, &err)) {
        fail(exchange, RPC_INVALID_REQUEST, &err);
        return;
    }
    exchange->method = method_find(json_member(exchange->request, "method")->valuestring, &err);
    if (!exchange->method)
        fail(exchange, RPC_NO_METHOD, &err);
    else if (!check_members(exchange->method, exchange->request, &err) ||
             !method_check_args(exchange->method, json_member(exchange->request, "params"), &err))
        fail(exchange, RPC_INVALID_PARAMS, &err);
    else if (exchange->replies.size > MAX_REPLY)
        fail(exchange, RPC_WRONG_STATE, &(Error){"not run: the batch has 32 MiB of replies"});
}

bool rpc_message_next(RpcMessage *exchange, MethodKind *needs, const char **world)
{
    if (exchange->binary.data) {
        *needs = NEEDS_WORLD;
        *world = exchange->bulk.world;
        return true;
    }
    while (exchange->request && !exchange->method)
        check_request(exchange);
    if (!exchange->request)
        return false;
    *needs = exchange->method->needs;
    *world = world_of(exchange->request);
    return true;
}

static bool submit(RpcMessage *exchange, Call *call)
{
    Input input;
    if (!exchange->binary.data)
        input = input_from_json(exchange->method->input, call->args, call->scratch);
    else if (!bulk_read_input(exchange->binary, call->session->world, call->scratch, &input,
                              &call->err))
        return false;
    SubmitResult result;
    if (!session_submit(call->session, &exchange->inputs, &input, &result, &call->err)) {
        call->code = result.status == SUBMIT_WRONG_STATE ? RPC_WRONG_STATE : RPC_INVALID_PARAMS;
        return false;
    }
    if (input.kind == INPUT_ACTOR_SPAWN) {
        json_text(call->result, "actor", result.actor);
        json_integer(call->result, "id", result.public_id);
    } else if (input.kind == INPUT_WORLD_SET && result.status == SUBMIT_APPLIED) {
        call_write_weather(call);
    }
    return true;
}

static bool handle(RpcMessage *exchange, Call *call)
{
    if (exchange->binary.data || exchange->method->needs == CHANGES_WORLD)
        return call_may_change(call) && submit(exchange, call);
    input_batch_end(&exchange->inputs);
    return exchange->method->handle(call);
}

void rpc_message_run(RpcMessage *exchange, Call *call)
{
    Buffer *out = &exchange->replies;
    if (!exchange->progress.unfinished) {
        exchange->reply_start = out->size;
        open_own_reply(exchange);
        json_open_object(out, "result");
    }
    call->progress = &exchange->progress;
    call->args = json_member(exchange->request, "params");
    call->peer = exchange->peer;
    call->result = out;
    call->code = RPC_INVALID_PARAMS;

    ArenaMark mark = arena_mark(call->scratch);
    bool succeeded = handle(exchange, call);
    arena_rewind(call->scratch, mark);
    if (succeeded && exchange->progress.unfinished)
        return;
    json_close_object(out);
    json_close_object(out);
    bool awaited = exchange->binary.data ? exchange->bulk.request != 0
                                         : json_member(exchange->request, "id") != NULL;
    if (!succeeded || !awaited)
        out->size = exchange->reply_start;
    if (succeeded)
        move_on(exchange);
    else
        fail(exchange, call->code, &call->err);
}

void rpc_message_refuse(RpcMessage *exchange, int code, const Error *err)
{
    if (exchange->progress.unfinished)
        exchange->replies.size = exchange->reply_start;
    fail(exchange, code, err);
}

void rpc_message_finish(RpcMessage *exchange)
{
    enum { MAX_KEPT = 64 * 1024 };
    Buffer *out = &exchange->replies;
    input_batch_end(&exchange->inputs);
    if (out->size) {
        Bytes head = {(const uint8_t *)"[", exchange->is_batch};
        if (exchange->is_batch)
            json_close_array(out);
        exchange->peer->send(exchange->peer, MESSAGE_TEXT, head, buffer_bytes(out));
    }
    out->size = 0;
    if (out->capacity > MAX_KEPT)
        buffer_free(out);
    cJSON_Delete(exchange->root);
    exchange->root = NULL;
}
