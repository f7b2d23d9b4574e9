// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocates memory, or ends the command. */
#include <err.h>
#include <stdarg.h>

#include "alloc/alloc.h"

void die_out_of_memory(void)
{
	errx(EXIT_FAILURE, "out of memory");
}

void *xcalloc(size_t count, size_t size)
{
	if (!count)
		count = 1;
	return xcheck_pointer(calloc(count, size));
}

char *xstrdup(const char *text)
{
	return xcheck_pointer(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		die_out_of_memory();
	return text;
}
