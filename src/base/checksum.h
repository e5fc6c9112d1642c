/* Finds damage in stored bytes. It is no defence against forgery. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The CRC-32 of zlib, PNG and Python's zlib.crc32. Start from 0; pass a result to go on from it. */
uint32_t checksum_crc32(uint32_t so_far, const void *data, size_t size);
