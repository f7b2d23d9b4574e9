/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings and clocks of the running kernel. */
#ifndef KMAPX_KERNEL_HOST_H
#define KMAPX_KERNEL_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* Room for the value of a setting. */
struct kmapx_host_word {
	char text[64];
};

/* Reads the first line of a small file such as a sysctl, cut to @size. Returns 0 or -errno. */
int kmapx_read_word(const char *path, char *word, size_t size);
/* Reads a file that lists choices, with the current one in brackets. On failure @word stays. */
int kmapx_read_choice(const char *path, char *word, size_t size);

/* Returns kernel.kptr_restrict, or 0 if that can't be read. */
int kmapx_host_kptr_restrict(void);
/* Returns the lockdown mode: "none", "integrity" or "confidentiality". */
struct kmapx_host_word kmapx_host_lockdown(void);
/* Whether a time namespace makes CLOCK_MONOTONIC or CLOCK_BOOTTIME differ from the kernel's. */
bool kmapx_host_has_shifted_clocks(void);
/* Whether that @type is mounted at a folder that @accept takes. With no @accept, any will do. */
bool kmapx_host_find_mount(const char *type, bool (*accept)(const char *folder, void *context),
			   void *context);

/* Returns the time on @clock in nanoseconds. */
static inline int64_t kmapx_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
