/* Serves compiled characters to the clients that evaluate recipes. */
#include "base/json_write.h"
#include "compiled/character_bytes.h"
#include "io/base64.h"
#include "rpc/method.h"

/* In base64 it fits a NATS message, and the least output limit that a player can have. */
enum { PIECE_SIZE = 384 << 10 };

HANDLER(character_compiled)
{
    const Character *character = call_character(call);
    if (!character)
        return false;
    const char *hash = compiled_character_hash(character);
    if (strcmp(call_text(call, "hash", hash), hash) != 0) {
        call->code = RPC_WRONG_STATE;
        return FAIL(&call->err, "character '%s' now has the hash %s; a reload has changed it",
                    character->name, hash);
    }
    const double *given = call_numbers(call, "offset");
    double offset = given ? *given : 0;
    size_t size = character->compiled->size;
    if (offset < 0 || offset > (double)size)
        return FAIL(&call->err, "'offset' must be from 0 to %zu", size);
    Buffer piece = {0};
    compiled_character_write(character, (size_t)offset, PIECE_SIZE, &piece);
    json_text(call->result, "hash", hash);
    json_integer(call->result, "size", (int64_t)size);
    json_base64(call->result, "data", buffer_bytes(&piece));
    buffer_free(&piece);
    return true;
}
