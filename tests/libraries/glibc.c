// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Debian has musl, but no libraries built for it. These few names are all that its libelf,
 * libdw and zlib need of glibc beyond what musl has, so with them they load under musl.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int checked_vsnprintf(char *to, size_t size, int flag, size_t room, const char *format,
		      va_list args) __asm__("__vsnprintf_chk");
int checked_snprintf(char *to, size_t size, int flag, size_t room, const char *format,
		     ...) __asm__("__snprintf_chk");

int checked_vsnprintf(char *to, size_t size, int flag, size_t room, const char *format,
		      va_list args)
{
	return vsnprintf(to, size, format, args);
}

int checked_snprintf(char *to, size_t size, int flag, size_t room, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(to, size, format, args);
	va_end(args);
	return length;
}

/* Nothing that the test runs calls the others. */
#define UNUSED(name)                             \
	void unused_##name(void) __asm__(#name); \
	void unused_##name(void)                 \
	{                                        \
		abort();                         \
	}

UNUSED(__asprintf_chk)
UNUSED(__fprintf_chk)
UNUSED(__printf_chk)
UNUSED(__sprintf_chk)
UNUSED(__stpcpy_chk)
UNUSED(__strcat_chk)
UNUSED(__strcpy_chk)
UNUSED(argp_error)
UNUSED(argp_failure)
UNUSED(error)
UNUSED(rawmemchr)
