// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loads the core's and the modules' BTF through libbpf. */
#include <limits.h>

#include "kernel/btf.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_btf_load_core(struct btf **btf, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}
#else
#include <bpf/btf.h>

struct btf *kmapx_btf_load(const char *name, struct btf *base)
{
	char path[PATH_MAX];

	errno = ENOENT;
	if (strchr(name, '/'))
		return NULL;
	snprintf(path, sizeof(path), "/sys/kernel/btf/%s", name);
	return btf__parse_raw_split(path, base);
}

int kmapx_btf_load_core(struct btf **btf, struct kmapx_error *error)
{
	*btf = kmapx_btf_load("vmlinux", NULL);
	if (!*btf && errno == ENOENT)
		return kmapx_fail(error, ENOENT,
				  "the kernel has no BTF: that needs CONFIG_DEBUG_INFO_BTF");
	return *btf ? 0 : kmapx_fail_errno(error, "libbpf cannot read the kernel's BTF");
}
#endif
