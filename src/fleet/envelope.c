#include "fleet/envelope.h"

#include <string.h>

#include "base/json_write.h"
#include "rpc/method.h"

static void open_reply(Buffer *out, const cJSON *request)
{
    const cJSON *id = json_member(request, "id");
    json_open_object(out, NULL);
    json_text(out, "jsonrpc", "2.0");
    if (cJSON_IsNumber(id))
        json_verbatim(out, "id",
                      (Bytes){(const uint8_t *)id->valuestring, strlen(id->valuestring)});
    else
        json_text(out, "id", cJSON_GetStringValue(id));
}

static void write_error(Buffer *out, const cJSON *request, int code, const char *text)
{
    open_reply(out, request);
    json_open_object(out, "error");
    json_integer(out, "code", code);
    json_text(out, "message", text);
    json_close_object(out);
    json_close_object(out);
}

void envelope_write_error(Buffer *out, const cJSON *message, int code, const char *text)
{
    if (!cJSON_IsArray(message) || !message->child) {
        write_error(out, message, code, text);
        return;
    }
    json_open_array(out, NULL);
    for (const cJSON *each = message->child; each && out->size < MAX_REPLY; each = each->next)
        write_error(out, each, code, text);
    json_close_array(out);
}

void envelope_open_result(Buffer *out, const cJSON *request)
{
    open_reply(out, request);
    json_open_object(out, "result");
}

void envelope_close_result(Buffer *out)
{
    json_close_object(out);
    json_close_object(out);
}

const char *envelope_method(const cJSON *request)
{
    const char *method = cJSON_GetStringValue(json_member(request, "method"));
    return method ? method : "";
}

const cJSON *envelope_param(const cJSON *request, const char *name)
{
    const cJSON *param = json_member(json_member(request, "params"), name);
    return cJSON_IsNull(param) ? NULL : param;
}

/* A malformed request is left as it is, for rpc/ to refuse. */
static bool confine(cJSON *request, const char *world, Error *err)
{
    const Method *method = method_find(envelope_method(request), err);
    if (!method || strcmp(method->name, "hello") == 0)
        return true;
    if (method->needs == NEEDS_NOTHING)
        return FAIL(err, "%s does not go to a world's subject", method->name);
    const cJSON *named = envelope_param(request, "world");
    if (cJSON_IsString(named) && strcmp(named->valuestring, world) != 0)
        return FAIL(err, "this subject is that of world '%s', and no other", world);
    cJSON *params = cJSON_GetObjectItemCaseSensitive(request, "params");
    if (named || (params && !cJSON_IsObject(params) && !cJSON_IsNull(params) &&
                  !(cJSON_IsArray(params) && !params->child)))
        return true;
    if (!params)
        params = cJSON_AddObjectToObject(request, "params");
    params->type = cJSON_Object;
    /* Removes a null. If there is a second one, rpc/ refuses it as a duplicate. */
    cJSON_DeleteItemFromObjectCaseSensitive(params, "world");
    cJSON_AddStringToObject(params, "world", world);
    return true;
}

bool envelope_confine(cJSON *message, const char *world, Error *err)
{
    if (!cJSON_IsArray(message))
        return !message || confine(message, world, err);
    for (cJSON *request = message->child; request; request = request->next) {
        if (!confine(request, world, err))
            return false;
    }
    return true;
}
