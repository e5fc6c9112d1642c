#include "script/actor_handle.h"

const char ACTOR_KIND = 0;
