/* Resumes the worlds of the state folder when the daemon starts. */
#pragma once
#include "scheduler/registry.h"

/* Opens "main" from `script`, and from its save if it has one. Fails if that cannot be done. Any
 * other world that cannot be resumed is logged, and its name stays taken so that its save is kept.
 */
bool resume_worlds(Registry *registry, const StateFolder *folder, const char *script, Error *err);
