/* The constants of the bulk message, which the daemon reads and clients write. */
#pragma once

typedef enum { BULK_F32, BULK_F64, BULK_BOOL, BULK_VECTOR } BulkType;

enum { BULK_POSITION = 1, BULK_ROTATION = 2, BULK_TELEPORT = 4 };
enum { MAX_BULK_PARAMS = 255 };
enum { BULK_STAMPED = 1 }; /* a flag of the whole message: it has a tick */
