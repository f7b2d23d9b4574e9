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

/*
 * Under kCFI, clang gives a planted static an ENDBR but no type hash, and a cold one no
 * room for a hash either. The kernel would seal it, and in erasing the hash that isn't
 * there, zero the end of the function before. One without an ENDBR isn't sealed.
 */
#if defined(__clang__) && defined(CONFIG_FINEIBT)
#define PLANTED_COLD PLANTED __cold __attribute__((nocf_check))
#else
#define PLANTED_COLD PLANTED __cold
#endif

/* Each file that uses this has its own static function of the one name. */
#define PLANT_DUPLICATE(value)                  \
	static PLANTED int kxt_duplicate(int x) \
	{                                       \
		return x * (value) + 1;         \
	}

#endif
