// SPDX-License-Identifier: LGPL-2.1-or-later
/* Fills in an error's message. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/error.h"

/* Sets the message, followed by ": " and @tail unless that is NULL. Too long a message is cut. */
static void __attribute__((format(printf, 2, 0))) format_message(struct kmapx_error *error,
								 const char *format, va_list args,
								 const char *tail)
{
	size_t used;

	vsnprintf(error->message, sizeof(error->message), format, args);
	if (!tail)
		return;
	used = strlen(error->message);
	/* The precision only keeps the compiler from warning that the text may be cut. */
	snprintf(error->message + used, sizeof(error->message) - used, ": %.*s",
		 (int)(sizeof(error->message) - sizeof(": ")), tail);
}

void kmapx_error_set(struct kmapx_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_message(error, format, args, NULL);
	va_end(args);
	error->cause = KMAPX_CAUSE_OTHER;
}

void kmapx_error_prefix(struct kmapx_error *error, const char *format, ...)
{
	const struct kmapx_error cause = *error;
	va_list args;

	va_start(args, format);
	format_message(error, format, args, cause.message);
	va_end(args);
}

void kmapx_error_set_errno(struct kmapx_error *error, const char *format, ...)
{
	int code = errno;
	char text[128];
	va_list args;

	/* Unlike strerror(), this is safe in any thread. */
	snprintf(text, sizeof(text), "%m");
	va_start(args, format);
	format_message(error, format, args, text);
	va_end(args);
	error->cause = KMAPX_CAUSE_OTHER;
	errno = code;
}

int kmapx_error_save(struct kmapx_error **saved, const struct kmapx_error *error)
{
	*saved = malloc(sizeof(**saved));
	if (!*saved)
		return -ENOMEM;
	**saved = *error;
	return 0;
}
