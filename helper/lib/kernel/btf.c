// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loads the core's and the modules' types through libbpf. */
#include <limits.h>

#include "kernel/btf.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_types_read(struct kmapx_snapshot *draft, struct kmapx_error *error)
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

/* A module that was built without BTF just has no types. */
int kmapx_types_read(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	struct btf *core = kmapx_core(draft)->types = kmapx_btf_load("vmlinux", NULL);

	if (!core && errno == ENOENT)
		return kmapx_fail(error, ENOENT,
				  "the kernel has no BTF: that needs CONFIG_DEBUG_INFO_BTF");
	if (!core)
		return kmapx_fail_errno(error, "libbpf cannot read the kernel's BTF");
	for (size_t i = 0; i < draft->modules.count; i++)
		if (strcmp(draft->modules.at[i]->name, "vmlinux") != 0)
			draft->modules.at[i]->types = kmapx_btf_load(draft->modules.at[i]->name,
								     core);
	return 0;
}
#endif
