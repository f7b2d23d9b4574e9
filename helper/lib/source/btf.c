// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lacking.h"
#include "source/btf.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_extras_read_types(struct kmapx_extras *extras, const struct kmapx_map *map,
			    struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

void kmapx_extras_free_types(struct kmapx_extras *extras)
{
}
#else
#include <bpf/btf.h>
#include <bpf/libbpf.h>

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

/* A module that was built without BTF just has no types. */
int kmapx_extras_read_types(struct kmapx_extras *extras, const struct kmapx_map *map,
			    struct kmapx_error *error)
{
	struct btf *core;

	if (kmapx_array_reserve(&extras->types, map->modules.count + 1))
		return kmapx_fail_memory(error);
	core = kmapx_btf_load("vmlinux", NULL);
	if (!core && errno == ENOENT)
		return kmapx_fail(error, ENOENT,
				  "the kernel has no BTF: that needs CONFIG_DEBUG_INFO_BTF");
	if (!core)
		return kmapx_fail_errno(error, "libbpf cannot read the kernel's BTF");
	extras->types.at[extras->types.count++] = (struct kmapx_owner_types){ map->owners.at[0],
									      core };
	for (size_t i = 0; i < map->modules.count; i++) {
		struct kmapx_owner_types module = { map->modules.at[i], NULL };

		if (strcmp(module.owner->name, "vmlinux") != 0)
			module.btf = kmapx_btf_load(module.owner->name, core);
		if (module.btf)
			extras->types.at[extras->types.count++] = module;
	}
	return 0;
}

void kmapx_extras_free_types(struct kmapx_extras *extras)
{
	while (extras->types.count)
		btf__free(extras->types.at[--extras->types.count].btf);
	free(extras->types.at);
}
#endif
