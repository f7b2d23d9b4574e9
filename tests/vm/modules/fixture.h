/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the test modules use to plant symbols. */
#ifndef KXT_FIXTURE_H
#define KXT_FIXTURE_H

#include <linux/compiler.h>

/* Keeps a function whole, under its own name, whether it is called or not. */
#ifdef __clang__
#define PLANTED noinline __used
#else
#define PLANTED noinline __used __attribute__((noipa))
#endif

/* Each file that uses this has its own static function of the one name. */
#define PLANT_DUPLICATE(value)                  \
	static PLANTED int kxt_duplicate(int x) \
	{                                       \
		return x * (value) + 1;         \
	}

#endif
