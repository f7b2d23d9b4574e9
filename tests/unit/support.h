/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the unit tests share. */
#ifndef KMAPX_UNIT_SUPPORT_H
#define KMAPX_UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/snapshot.h"

/* The same sequence on every run. */
uint64_t test_random(uint64_t below);
void test_random_name(char *name, size_t size);
/* Groups of digits are bytes, or for @swap little-endian numbers. Returns the count. */
size_t test_hex(uint8_t *bytes, const char *hex, bool swap);
struct kmapx_snapshot *test_random_snapshot(void);
struct kmapx_snapshot *test_parse(const char *text, size_t size);

#endif
