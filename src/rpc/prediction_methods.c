/* Methods for clients that run actors themselves: their states, and the script's shared files. */
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "io/base64.h"
#include "load/script_load.h"
#include "rpc/retained.h"
#include "rpc/selection_args.h"
#include "save/prediction_state.h"
#include "stream/stream.h"

/* As base64, a piece fits in a message of NATS. */
enum { FILE_PIECE_SIZE = 512 << 10 };

static void write_hash(Call *call, const char *key, uint64_t hash)
{
    json_text(call->result, key, arena_format(call->scratch, "%016" PRIx64, hash));
}

/* NULL unless the caller is a player. */
static const Names *owned_actors(const Call *call)
{
    const Grant *grant = peer_grant(call->peer);
    return grant ? views_find(&stream_of(call->session)->views, grant->view)->owned : NULL;
}

/* The answer does not tell whether there is such an actor. */
static bool check_owned(Call *call, const char *name)
{
    const Names *owned = owned_actors(call);
    if (!owned || names_find(owned, name) >= 0)
        return true;
    call->code = RPC_NOT_ALLOWED;
    return FAIL(&call->err, "a player may have only the state of actors that its view owns");
}

static bool write_state(Call *call, Buffer *state)
{
    bool fits = state->size <= MAX_REPLY / 2;
    if (fits)
        json_base64(call->result, "state", buffer_bytes(state));
    else
        call->code = RPC_WRONG_STATE;
    buffer_free(state);
    return fits || FAIL(&call->err, "the state would take more than %d MiB", MAX_REPLY >> 21);
}

HANDLER(actor_export)
{
    Actor *actor =
        check_owned(call, call_text(call, "actor", "")) ? call_actor(call, "actor") : NULL;
    if (!actor)
        return false;
    Buffer state = {0};
    actor_export(actor, owned_actors(call), &state);
    return write_state(call, &state) && call_write_clock(call);
}

static bool is_expected(Call *call, Bytes state)
{
    uint32_t checksum;
    memcpy(&checksum, state.data + state.size - STATE_CHECKSUM_SIZE, sizeof checksum);
    const char *text = arena_format(call->scratch, "%08" PRIx32, checksum);
    json_text(call->result, "checksum", text);
    Names expected = call_names(call, "expected");
    return names_find(&expected, text) >= 0;
}

HANDLER(prediction_check)
{
    const Names *names;
    if (!call_actor_names(call, "actors", &names))
        return false;
    if (names->count > MAX_PREDICTED_ACTORS)
        return FAIL(&call->err, "argument 'actors' can hold at most %d names",
                    MAX_PREDICTED_ACTORS);
    for (int i = 0; i < names->count; i++) {
        if (!check_owned(call, names->items[i]))
            return false;
    }
    Buffer state = {0}, *out = call->result;
    ActorList led = {0};
    prediction_state_put(&state, call->session->world, names, &led);
    json_integer(out, "tick", call->session->world->tick);
    write_hash(call, "script", script_shared_files(call->session->script)->hash);
    if (call->session->paused)
        json_bool(out, "paused", true);
    if (led.count) {
        json_open_array(out, "led");
        for (int i = 0; i < led.count; i++)
            json_text(out, NULL, led.items[i]->name);
        json_close_array(out);
    }
    free((void *)led.items);
    if (!is_expected(call, buffer_bytes(&state)))
        return write_state(call, &state);
    buffer_free(&state);
    return true;
}

static const SharedFiles *call_shared_files(Call *call)
{
    const SharedFiles *files = script_shared_files(call->session->script);
    if (files->lua.count)
        return files;
    call->code = RPC_NOT_ALLOWED;
    error_format(&call->err, "the script is not shared with clients; to predict with it, give "
                             "anim.world the setting share = true");
    return NULL;
}

/* The Lua comes first. */
static const SharedFile *file_at(const SharedFiles *files, int index)
{
    return index < files->lua.count ? &files->lua.items[index]
           : index < files->lua.count + files->data.count
               ? &files->data.items[index - files->lua.count]
               : NULL;
}

HANDLER(prediction_script)
{
    const SharedFiles *files = call_shared_files(call);
    if (!files)
        return false;
    write_hash(call, "script", files->hash);
    json_open_array(call->result, "files");
    for (int i = 0; file_at(files, i); i++) {
        json_open_object(call->result, NULL);
        json_text(call->result, "name", file_at(files, i)->name);
        write_hash(call, "hash", file_at(files, i)->hash);
        json_close_object(call->result);
    }
    json_close_array(call->result);
    return true;
}

static bool write_piece(Call *call)
{
    const Retained *retained = call_retained(call);
    const SharedFile *file = retained->data;
    CacheEntry entry = call_share_cached(call, (CacheEntry){.key = file->hash});
    if (!entry.bytes.size) {
        Bytes contents;
        call->code = RPC_WRONG_STATE;
        if (!script_read_shared(retained->script, file, call->scratch, &contents, &call->err))
            return false;
        entry = (CacheEntry){.key = file->hash};
        buffer_add(&entry.bytes, contents.data, contents.size);
        entry = call_share_cached(call, entry);
    }
    const double *given = call_numbers(call, "offset");
    call->code = RPC_INVALID_PARAMS;
    if (given && (*given < 0 || *given > (double)entry.bytes.size))
        return FAIL(&call->err, "argument 'offset' is outside the file");
    size_t offset = given ? (size_t)*given : 0;
    json_integer(call->result, "size", (int64_t)entry.bytes.size);
    json_base64(call->result, "data",
                (Bytes){offset ? entry.bytes.data + offset : entry.bytes.data,
                        MIN(entry.bytes.size - offset, (size_t)FILE_PIECE_SIZE)});
    return true;
}

HANDLER(prediction_file)
{
    const SharedFiles *files = call_shared_files(call);
    const char *hash = call_text(call, "hash", "");
    for (int i = 0; files && file_at(files, i); i++) {
        if (strcmp(arena_format(call->scratch, "%016" PRIx64, file_at(files, i)->hash), hash) ==
            0) {
            call_go_on_unlocked(call, write_piece, NULL)->data = file_at(files, i);
            return true;
        }
    }
    return files && FAIL(&call->err, "the script that runs now shares no file with that hash");
}
