/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings of the running kernel. */
#ifndef KMAPX_KERNEL_HOST_H
#define KMAPX_KERNEL_HOST_H

#include <stdbool.h>
#include <stddef.h>

/* Room for the value of a setting. */
struct kmapx_host_word {
	char text[64];
};

/* Reads the first line of a small file such as a sysctl, cut to @size. Returns 0 or -errno. */
int kmapx_read_word(const char *path, char *word, size_t size);

/* Returns kernel.kptr_restrict, or 0 if that can't be read. */
int kmapx_host_kptr_restrict(void);
/* Returns the lockdown mode: "none", "integrity" or "confidentiality". */
struct kmapx_host_word kmapx_host_lockdown(void);
/* Whether debugfs is mounted at a folder that @accept takes. With no @accept, any will do. */
bool kmapx_host_find_debugfs(bool (*accept)(const char *folder, void *context), void *context);

#endif
