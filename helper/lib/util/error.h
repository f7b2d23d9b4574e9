/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The library never prints or exits. A function that can fail takes a
 * struct kmapx_error, and returns a negative errno after filling it in.
 */
#ifndef KMAPX_UTIL_ERROR_H
#define KMAPX_UTIL_ERROR_H

#include <errno.h>

#include "kmapx.h"

/* Sets the message, and the cause to KMAPX_CAUSE_OTHER. */
void kmapx_error_set(struct kmapx_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Turns the message into "PREFIX: message", and keeps the cause. */
void kmapx_error_prefix(struct kmapx_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Like kmapx_error_set(), and appends the text for errno, which stays as it is. */
void kmapx_error_set_errno(struct kmapx_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Sets *@saved to a copy of @error, to free(). Returns 0 or -ENOMEM. */
int kmapx_error_save(struct kmapx_error **saved, const struct kmapx_error *error);

/* Returns -errno, or -EIO if a failed call has left errno 0. */
static inline int kmapx_negative_errno(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

/* Has @function called with the variable's address when that goes out of scope. */
#define KMAPX_CLEANUP(function) __attribute__((cleanup(function)))

/* Each sets the message and gives a negative errno. As macros, they let analysers see that. */
#define kmapx_fail(error, code, ...) (kmapx_error_set(error, __VA_ARGS__), -(code))
#define kmapx_fail_because(error, code, why, ...) \
	(kmapx_error_set(error, __VA_ARGS__), (error)->cause = (why), -(code))
#define kmapx_fail_memory(error) kmapx_fail(error, ENOMEM, "out of memory")
#define kmapx_fail_errno(error, ...) \
	(kmapx_error_set_errno(error, __VA_ARGS__), kmapx_negative_errno())

#endif
