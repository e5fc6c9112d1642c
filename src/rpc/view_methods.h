/* view.set and view.remove. Each view is also a note of its session, and so outlasts the daemon. */
#pragma once
#include "rpc/method.h"
#include "stream/view.h"

/* Makes the views that a resumed session has noted, with the tokens that they had. */
void views_resume(Session *session, Access *access);

/* The view that the arg `view` names, or NULL and an error. */
View *call_view(Call *call);
