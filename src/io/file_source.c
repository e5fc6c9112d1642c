#include "io/file_source.h"

_Thread_local FileSource *file_source;
