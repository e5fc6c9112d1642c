/* Executes one message from a client and builds its reply. It is a request, a batch of them, or a
 * binary message, and runs a request at a time, so that the server can wait for each one's
 * world. */
#pragma once
#include "rpc/method.h"
#include "session/bulk_message.h"

typedef struct {
    Peer *peer;
    cJSON *root;
    const cJSON *request; /* the next to carry out */
    const Method *method; /* its method, once it has been checked */
    size_t size, tree_size;
    size_t replies_allowed; /* before more memory must be asked for */
    bool is_batch;
    bool spans_worlds; /* its requests may be about more than one */
    Continuation continuation;
    size_t reply_start; /* of an unfinished request, in `replies` */
    Bytes binary;       /* the message, while a binary one is waiting */
    BulkHeader bulk;
    InputBatch inputs; /* the latest run of them; any other request ends it */
    Buffer replies;
} RpcMessage;

/* `message` must stay valid until rpc_message_finish. `rpc` can be used again after that. */
void rpc_message_begin(RpcMessage *rpc, Peer *peer, MessageKind kind, Bytes message);

/* Checks the next request. If it is invalid, answers it and returns true. */
bool rpc_message_skip_invalid(RpcMessage *rpc);

/* Answers invalid requests until it comes to a valid one, and says what that needs. Returns false
 * when none is left. Until the request is done or refused, it says the same again. */
bool rpc_message_next(RpcMessage *rpc, MethodKind *needs, const char **world);

/* `call` brings the worlds, the scratch memory, and the session and compiled script if they are
 * needed. */
void rpc_message_run(RpcMessage *rpc, Call *call);
void rpc_message_refuse(RpcMessage *rpc, int code, const Error *err);

/* Sends the replies, if there are any, once what `hold` marks is durable. Call it before unlocking
 * the worlds that were used. */
void rpc_message_finish(RpcMessage *rpc, Hold hold);

/* An error that answers no request in particular. */
void rpc_write_error(Buffer *out, int code, const char *message);
void rpc_send_error(Peer *peer, int code, const char *message);
