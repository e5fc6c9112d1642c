/* Methods about the daemon and its worlds. */
#include "base/json_write.h"
#include "base/version.h"
#include "rollback/rollback.h"
#include "rpc/method.h"
#include "rpc/state_json.h"
#include "rpc/step_report.h"

HANDLER(hello)
{
    Peer *peer = call->peer;
    const char *token = call_text(call, "token", NULL);
    call->code = RPC_NOT_ALLOWED;
    if (token && !peer_present_token(peer, token, &call->err))
        return false;
    if (peer->role == ACCESS_NONE)
        return FAIL(&call->err, "this daemon needs a token, and has had no right one");
    json_integer(call->result, "protocol", PROTOCOL_VERSION);
    json_text(call->result, "version", ANIMD_VERSION);
    json_text(call->result, "role", role_name(peer->role));
    if (peer_grant(peer)) {
        json_text(call->result, "world", peer_grant(peer)->world);
        json_text(call->result, "view", peer_grant(peer)->view);
    }
    return true;
}

HANDLER(world_create)
{
    const char *name = call_text(call, "world", "main");
    bool paused = call_bool(call, "paused", false);
    json_text(call->result, "world", name);
    return call_make_room(call, 0, FOR_EXTRAS) &&
           call->worlds->create(call->worlds->context, name, call_text(call, "script", NULL),
                                call_arg(call, "paused") ? &paused : NULL, &call->code, &call->err);
}

HANDLER(world_destroy)
{
    call->worlds->destroy(call->worlds->context, call->session);
    return true;
}

HANDLER(world_list)
{
    json_open_array(call->result, "worlds");
    call->worlds->list(call->worlds->context, call->result);
    json_close_array(call->result);
    return true;
}

HANDLER(world_get)
{
    World *world = call->session->world;
    Buffer *out = call->result;
    call_write_clock(call);
    json_double(out, "tick_rate", world->definition->tick_rate);
    json_bool(out, "paused", call->session->paused);
    json_open_array(out, "actors");
    for (int i = 0; i < world->actors.count; i++) {
        if (world->actors.items[i]->started)
            json_text(out, NULL, world->actors.items[i]->name);
    }
    json_close_array(out);
    json_names(out, "characters", &world->definition->character_names);
    json_vars(out, world, NULL);
    call_write_weather(call);
    call_write_hash(call);
    return true;
}

HANDLER(world_stats)
{
    int actors;
    world_actors_by_public_id(call->session->world, &actors);
    call_write_clock(call);
    json_bool(call->result, "paused", call->session->paused);
    json_integer(call->result, "actor_count", actors);
    json_float(call->result, "lag_seconds",
               (float)call->worlds->lag(call->worlds->context, call->session));
    json_float(call->result, "tick_seconds", (float)call->session->tick_seconds);
    json_integer(call->result, "resimulated", call->session->rollback->resimulated);
    return true;
}

/* A running world can be paused even while its log fails, which is what stops that from growing. */
static bool set_paused(Call *call, bool paused)
{
    call->code = RPC_WRONG_STATE;
    if ((!paused || call->session->paused) && !session_check_log(call->session, &call->err))
        return false;
    session_set_paused(call->session, paused);
    return call_write_clock(call);
}

HANDLER(world_pause)
{
    return set_paused(call, true);
}

HANDLER(world_resume)
{
    return set_paused(call, false);
}

HANDLER(world_reload)
{
    call->code = RPC_SCRIPT_FAILED;
    call->session->is_reload_awaited = true;
    return session_reload(call->session, call->compiled, &call->err) && call_write_clock(call);
}

HANDLER(world_save)
{
    const WorldTable *worlds = call->worlds;
    size_t size;
    call->code = RPC_WRONG_STATE;
    call->continuation->unfinished = !call->continuation->done++;
    if (call->continuation->unfinished) {
        call_write_hash(call);
        return worlds->save(worlds->context, call->session, &call->err) && call_write_clock(call);
    }
    if (!worlds->saved(worlds->context, &size, &call->err))
        return false;
    json_integer(call->result, "bytes", (int64_t)size);
    return true;
}

HANDLER(world_step)
{
    const double *given = call_numbers(call, "ticks");
    int64_t ticks = given ? (int64_t)*given : 1;
    Continuation *continuation = call->continuation;
    if (ticks < 0)
        return FAIL(&call->err, "argument 'ticks' cannot be negative");
    if (!limit_allows(&call->session->settings->script.limits, LIMIT_STEP, ticks, &call->err))
        return FAIL_IN(&call->err, "argument 'ticks': ");
    call->code = RPC_WRONG_STATE;
    if (!session_check_log(call->session, &call->err))
        return false;
    if (!call->session->paused)
        return FAIL(&call->err,
                    "world '%s' is running; call world.pause first, or serve with --paused",
                    call->session->name);
    if (!continuation->done) {
        const EventCorrections *corrections = &call->session->rollback->corrections;
        json_open_array(call->result, "events");
        call_write_events(call, &corrections->events, corrections->ticks.items);
        if (!ticks)
            session_clear_corrections(call->session);
    }
    if (ticks) {
        pacer_set_stepping(call->peer->pacer, true);
        call->worlds->tick(call->session, true);
        pacer_set_stepping(call->peer->pacer, false);
        call_write_events(call, &call->session->world->events, NULL);
    }
    continuation->unfinished = ++continuation->done < ticks;
    if (continuation->unfinished)
        return true;
    json_close_array(call->result);
    if (continuation->left_out)
        json_integer(call->result, "events_lost", continuation->left_out);
    call_write_report(call);
    return call_write_clock(call);
}
