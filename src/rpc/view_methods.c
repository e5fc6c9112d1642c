#include "rpc/view_methods.h"

#include <string.h>

#include "base/json_write.h"
#include "rpc/selection_args.h"
#include "stream/stream.h"

#define NOTE_PREFIX "view/"

static bool read_view(Call *call, Selection *selection, const Names **owned)
{
    *selection = (Selection){0};
    if (!name_check("a view's name", call_text(call, "view", ""), &call->err) ||
        !call_actor_names(call, "actors", &selection->always) ||
        !call_actor_names(call, "hidden", &selection->hidden) ||
        !call_actor_names(call, "owns", owned) || !call_near_and_tiers(call, selection))
        return false;
    const Names *none = sorted_names(call->scratch, ARENA_NEW(call->scratch, const char *, 1), 0);
    if (!selection->has_near)
        selection->actors = none;
    for (int i = 0; *owned && selection->hidden && i < (*owned)->count; i++) {
        if (names_find(selection->hidden, (*owned)->items[i]) >= 0)
            return FAIL(&call->err, "'%s' is in both 'owns' and 'hidden'", (*owned)->items[i]);
    }
    if (*owned)
        selection_add(selection, *owned, call->scratch);
    else
        *owned = none;
    return true;
}

static const char *note_key(Call *call)
{
    return arena_format(call->scratch, NOTE_PREFIX "%s", call_text(call, "view", ""));
}

/* The world's name is in it, so that a copy of a save does not answer to the original's tokens. */
static void write_note(Call *call, const View *view)
{
    Buffer note = {0};
    char *params = cJSON_PrintUnformatted(call->args);
    json_open_object(&note, NULL);
    json_text(&note, "world", view->grant->world);
    json_text(&note, "token", view->grant->token.text);
    json_verbatim(&note, "params", (Bytes){(const uint8_t *)params, strlen(params)});
    json_close_object(&note);
    session_put_note(call->session, note_key(call), buffer_bytes(&note));
    cJSON_free(params);
    buffer_free(&note);
}

static View *add_view(Call *call, Access *access, const char *token, const Selection *selection)
{
    Grant *grant = access_grant(access, call->session->name, call_text(call, "view", ""), token);
    return views_add(&stream_of(call->session)->views, access, grant, selection);
}

HANDLER(view_set)
{
    Selection selection;
    const Names *owned;
    if (!read_view(call, &selection, &owned) || !call_may_change(call))
        return false;
    Views *views = &stream_of(call->session)->views;
    View *view = views_find(views, call_text(call, "view", ""));
    call->code = RPC_WRONG_STATE;
    if (!view && !limit_allows(call->peer->limits, LIMIT_VIEWS, views->all.count + 1, &call->err))
        return false;
    if (view)
        selector_set(view->selector, &selection);
    else
        view = add_view(call, call->peer->access, NULL, &selection);
    view_set_owned(view, owned);
    if (call->session->settings->saved)
        write_note(call, view);
    json_text(call->result, "token", view->grant->token.text);
    return true;
}

View *call_view(Call *call)
{
    const Views *views = &stream_of(call->session)->views;
    const char *name = call_text(call, "view", "");
    View *view = views_find(views, name);
    if (view)
        return view;
    const char **names = ARENA_TAKE(call->scratch, const char *, views->all.count);
    for (int i = 0; i < views->all.count; i++)
        names[i] = views->all.items[i]->grant->view;
    names_report(names, views->all.count, "view", name, &call->err);
    return NULL;
}

HANDLER(view_remove)
{
    View *view = call_view(call);
    if (!view || !call_may_change(call))
        return false;
    stream_remove_view(stream_of(call->session), view);
    session_put_note(call->session, note_key(call), (Bytes){0});
    return true;
}

/* A save may come from anywhere, so a note is checked as a request is. */
static bool resume_view(Call *call, Access *access, const char *key, const cJSON *note)
{
    const char *world = cJSON_GetStringValue(json_member(note, "world")),
               *token = cJSON_GetStringValue(json_member(note, "token"));
    Selection selection;
    const Names *owned;
    call->args = json_member(note, "params");
    if (!world || !token || !is_view_token(token) || !cJSON_IsObject(call->args))
        return FAIL(&call->err, "it is damaged");
    if (strcmp(world, call->session->name) != 0)
        return FAIL(&call->err, "it was made for world '%.255s'", world);
    if (!method_check_args(method_find("view.set", &call->err), call->args, &call->err) ||
        !read_view(call, &selection, &owned))
        return false;
    if (strcmp(key, note_key(call)) != 0)
        return FAIL(&call->err, "it is damaged");
    view_set_owned(add_view(call, access, token, &selection), owned);
    return true;
}

void views_resume(Session *session, Access *access)
{
    for (int i = 0; i < session->notes.count; i++) {
        const SessionNote *note = &session->notes.items[i];
        if (strncmp(note->key, NOTE_PREFIX, strlen(NOTE_PREFIX)) != 0)
            continue;
        Arena scratch = {0};
        Call call = {.session = session, .scratch = &scratch};
        cJSON *root = json_parse(buffer_bytes(&note->value), &call.err);
        if (!root || !resume_view(&call, access, note->key, root)) {
            error_prepend(&call.err, "left out view '%.255s': ", note->key + strlen(NOTE_PREFIX));
            session_log(session, LOG_WARNING, call.err.message);
        }
        cJSON_Delete(root);
        arena_free(&scratch);
    }
}
