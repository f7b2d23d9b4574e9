// SPDX-License-Identifier: GPL-2.0-or-later
#include <bpf/libbpf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "source/btf.h"

struct btf *kmapx_btf_load(const char *name, struct btf *base)
{
	char path[PATH_MAX];

	errno = ENOENT;
	if (strchr(name, '/'))
		return NULL;
	libbpf_set_print(NULL);
	snprintf(path, sizeof(path), "/sys/kernel/btf/%s", name);
	return btf__parse_raw_split(path, base);
}
