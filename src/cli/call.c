/* `animd call`: sends one request to a daemon, and prints the result. */
#include <string.h>

#include "cli/commands.h"
#include "cli/connect.h"
#include "io/json_read.h"

static bool check_params(const char *params, Error *err)
{
    cJSON *json = json_parse((Bytes){(const uint8_t *)params, strlen(params)}, err);
    bool valid = json && (cJSON_IsObject(json) || FAIL(err, "this is %s", json_type_name(json)));
    cJSON_Delete(json);
    return valid ||
           FAIL_IN(err, "the params must be a JSON object, as in '{\"actor\": \"hero\"}': ");
}

static int run_call(const Command *command, int argc, char **argv)
{
    const char *address = NULL, *token_file = NULL, *method = NULL, *params = "{}";
    const Option options[] = {
        connect_option(&address),
        token_option(&token_file),
        {"METHOD", .help = "The method's name, such as world.get", .required = true,
         .text = &method},
        {"JSON", .help = "Its params, as a JSON object in single quotes", .text = &params},
        {0},
    };
    int status;
    Error err;
    if (!options_parse(command, options, argc, argv, &status))
        return status;
    if (!check_params(params, &err))
        return command_misused(command, "%s", err.message);
    AnimdClient *client = command_connect(command, address, token_file, &status);
    if (!client)
        return status;
    const char *result = animd_call(client, method, params, -1);
    Buffer out = {0};
    if (result)
        buffer_add_text(&out, result);
    status = result ? command_print(&out) : command_client_failed(client);
    animd_close(client);
    return status;
}

const Command call_command = {"call", "Send one request to a daemon, and print the result",
                              run_call};
