/* The constants of the bulk message, which the daemon reads and clients write. */
#pragma once

typedef enum { BULK_F32, BULK_F64, BULK_BOOL, BULK_VECTOR } BulkType;

enum { BULK_POSITION = 1, BULK_ROTATION = 2, BULK_TELEPORT = 4, BULK_MOVE = 8 };
enum { MAX_BULK_PARAMS = 255, MIN_BULK_ENTRY = 5 /* bytes */ };
enum { BULK_STAMPED = 1 }; /* a flag of the whole message: it has a tick */
