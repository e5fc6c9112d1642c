/* Connects a command to a daemon or a fleet, over the transport that the address names. */
#pragma once
#include <animd.h>

#include "cli/options.h"

/* The option --connect, whose value goes to `*address`. */
Option connect_option(const char **address);
Option token_option(const char **file);

/* `address` may be NULL for the default. On failure, prints the reason, sets the exit `status` and
 * returns NULL. */
AnimdClient *command_connect(const Command *command, const char *address, const char *token_file,
                             int *status);

/* Prints the client's error, and returns the exit status. */
int command_client_failed(const AnimdClient *client);
