#pragma once

#define ANIMD_VERSION "0.1.0"
