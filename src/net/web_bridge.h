/* Shows a daemon's WebSocket as a socket, so that the commands need only one kind of client. */
#pragma once
#include "net/meeting.h"
#include "wire/address.h"

/* Calls `connect` as meeting_open does. A thread serves that client until it hangs up. */
bool web_bridge(const Address *address, MeetingConnect *connect, void *context, Error *err);
