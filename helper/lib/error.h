/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The library never prints or exits. A function that can fail takes a
 * struct kmapx_error, and returns a negative errno after filling it in.
 */
#ifndef KMAPX_ERROR_H
#define KMAPX_ERROR_H

#include <errno.h>
#include <stddef.h>

struct kmapx_error {
	char message[1024];
	/* How to mend it, or NULL. */
	const char *hint;
};

void kmapx_error_set(struct kmapx_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void kmapx_error_prefix(struct kmapx_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void kmapx_error_set_errno(struct kmapx_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static inline int kmapx_negative_errno(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

/* Macros, so that analysers see the result. */
#define kmapx_fail(error, code, ...) (kmapx_error_set(error, __VA_ARGS__), -(code))
#define kmapx_fail_memory(error) kmapx_fail(error, ENOMEM, "out of memory")
/* Appends the text for errno. */
#define kmapx_fail_errno(error, ...) \
	(kmapx_error_set_errno(error, __VA_ARGS__), kmapx_negative_errno())

#endif
