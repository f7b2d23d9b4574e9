// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Stands in for the files that a build without libbpf leaves out: the Makefile's NEEDS_LIBBPF.
 * Reading types fails there, so the functions that take them are never given any.
 */
#include "lacking.h"
#include "types/types.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_options *options,
		     bool uses_table, struct kmapx_types **types, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

int kmapx_types_read_file(struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_types **types, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

void kmapx_types_destroy(struct kmapx_types *types)
{
}

int kmapx_types_forget(struct kmapx_types *types, const struct kmapx_owner *owner)
{
	return 0;
}

int kmapx_types_attach(const struct kmapx_types *types, struct kmapx_file_set *files)
{
	return 0;
}

int kmapx_member_find(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      const char *path, struct kmapx_member *member, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

char *kmapx_member_at(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      uint64_t offset)
{
	return NULL;
}

int kmapx_sizes_apply_btf(struct kmapx_snapshot *draft, const struct btf *btf,
			  struct kmapx_error *error)
{
	return 0;
}

int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error)
{
	return 0;
}
#endif
