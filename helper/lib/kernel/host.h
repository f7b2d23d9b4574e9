/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings of the running kernel. */
#ifndef KMAPX_KERNEL_HOST_H
#define KMAPX_KERNEL_HOST_H

#include <stdbool.h>
#include <stddef.h>

struct kmapx_host_word {
	char text[64];
};

int kmapx_read_word(const char *path, char *word, size_t size);

/* 0 if it can't be read. */
int kmapx_host_kptr_restrict(void);
/* "none", "integrity" or "confidentiality". */
struct kmapx_host_word kmapx_host_lockdown(void);
/* Whether debugfs is mounted at a folder that @accept takes. NULL takes any. */
bool kmapx_host_find_debugfs(bool (*accept)(const char *folder, void *context), void *context);

#endif
