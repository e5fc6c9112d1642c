/* The handler of world.what_if. It runs the world itself, and then puts it back. */
#pragma once
#include "rpc/method.h"

bool what_if(Call *call);
