// SPDX-License-Identifier: LGPL-2.1-or-later
/* Types the variables that the kernel's headers declare, and a few statics that they don't. */
#include "kernel/files.h"
#include "lacking.h"
#include "types/spelling.h"
#include "types/types.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/btf.h>

#define EXPORT_NAME_MAX 1024
#define LIST "struct:list_head"

/*
 * Where debuggers start from, though no installed header declares it. A name that a kernel lacks,
 * or whose type doesn't fit the symbol, is passed over. tests/vm/variables.bats holds every line to
 * the debug vmlinux.
 */
static const char *const statics[][2] = {
	{ "modules", LIST },
	{ "prb", "* struct:printk_ringbuffer" },
	{ "runqueues", "struct:rq" },
	{ "slab_caches", LIST },
	{ "super_blocks", LIST },
	{ "workqueues", LIST },
	{ "prog_idr", "struct:idr" },
	{ "map_idr", "struct:idr" },
	{ "link_idr", "struct:idr" },
	{ "btf_idr", "struct:idr" },
	{ "sysctl_table_root", "struct:ctl_table_root" },
	{ "class_kset", "* struct:kset" },
	{ "bus_kset", "* struct:kset" },
};

/* A type with no length, such as that of "extern char name[]", fits any symbol. */
static bool fits(const struct kmapx_types *types, const struct kmapx_owner *owner,
		 const struct kmapx_entry *entry, uint32_t id, bool is_whole)
{
	int64_t size = btf__resolve_size(kmapx_btf_of(types, owner), id);

	if (size < 0 || (uint64_t)size > entry->size)
		return false;
	return !is_whole || !kmapx_basis_is_exact(entry->basis) || (uint64_t)size == entry->size;
}

/* Returns 0 or -ENOMEM. */
static int give(const struct kmapx_types *types, const struct kmapx_owner *owner,
		const struct kmapx_entry *entry, const struct kmapx_type_names *names,
		const char *spelling, bool is_whole)
{
	int id;

	if (!entry || *kmapx_type_of(types, owner, entry))
		return 0;
	id = kmapx_type_parse(kmapx_btf_of(types, owner), names, spelling);
	if (id > 0 && fits(types, owner, entry, (uint32_t)id, is_whole))
		*kmapx_type_of(types, owner, entry) = (uint32_t)id;
	return id == -ENOMEM ? id : 0;
}

/*
 * A static, or a module's own variable, may have a declared name, so only a global of
 * the core's or an exported one counts. The symbol of an exported one is often marked as static:
 * in a module if only GPL modules may use it, and in a core with link-time optimisation.
 */
static const struct kmapx_entry *find_declared(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_entry *entry = NULL;
	char export[EXPORT_NAME_MAX];

	if (kmapx_owner_is_core(owner))
		entry = kmapx_only_variable(owner, name, true);
	if (!entry)
		entry = kmapx_only_variable(owner, name, false);
	if (!entry || kmapx_entry_is_global(entry))
		return entry;
	snprintf(export, sizeof(export), "__ksymtab_%s", name);
	return kmapx_symtab_find(owner->symtab, export, NULL) ? entry : NULL;
}

/* A row is "NAME SIZE TYPE". */
static int give_row(struct kmapx_types *types, const struct kmapx_type_names *names, char *row)
{
	char *size = strchr(row, ' '), *spelling;
	bool is_whole;
	int err = 0;

	if (row[0] == '#' && strstr(row, " char=signed"))
		types->char_is_signed = true;
	if (!size || row[0] == '#')
		return 0;
	*size++ = '\0';
	types->lacks_declarations = false;
	is_whole = strtoul(size, &spelling, 10);
	for (size_t i = 0; !err && i < types->snap->owners.count; i++) {
		const struct kmapx_owner *owner = types->snap->owners.at[i];
		const struct kmapx_entry *entry = find_declared(owner, row);

		/* The module has seen a reason to doubt a declaration whose size it left alone. */
		if (entry && (!is_whole || kmapx_basis_is_exact(entry->basis)))
			err = give(types, owner, entry, names, spelling, is_whole);
	}
	return err;
}

/* Without the module, or if its build found none, there are no declarations. That is no error. */
static int give_declared(struct kmapx_types *types, const struct kmapx_type_names *names,
			 struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int got = types->snap->no_module_tables ?
			  -ENODEV :
			  kmapx_module_file_open(KMAPX_DECLARATIONS_FILE, &lines, error);

	if (got)
		return got == -ENOMEM ? got : 0;
	while ((got = kmapx_lines_next(&lines, error)) > 0)
		if (give_row(types, names, lines.text)) {
			got = kmapx_fail_memory(error);
			break;
		}
	kmapx_lines_close(&lines);
	return got;
}

int kmapx_types_from_headers(struct kmapx_types *types, struct kmapx_error *error)
{
	const struct kmapx_owner *core = kmapx_core(types->snap);
	struct kmapx_type_names names = { 0 };
	int err = kmapx_type_names_init(&names, types->base) ? kmapx_fail_memory(error) :
							       give_declared(types, &names, error);

	for (size_t i = 0; !err && i < ARRAY_SIZE(statics); i++)
		if (give(types, core, kmapx_only_variable(core, statics[i][0], false), &names,
			 statics[i][1], true))
			err = kmapx_fail_memory(error);
	free(names.list.at);
	return err;
}
#endif
