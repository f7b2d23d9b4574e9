// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks BTF where struct module has each thing that the walker reads. */
#include "walk/module.h"

struct named_field {
	const char *path;
	/* Where in struct kmapx_module_fields it goes. */
	size_t offset;
	bool is_needed;
};

#define FIELD(member, text) .path = (text), .offset = offsetof(struct kmapx_module_fields, member)

/* Of two paths for one member, the first that the kernel has counts. */
static const struct named_field named_fields[] = {
	{ FIELD(state, "module.state"), .is_needed = true },
	{ FIELD(list, "module.list"), .is_needed = true },
	{ FIELD(name, "module.name"), .is_needed = true },
	{ FIELD(self, "module.mkobj.mod"), .is_needed = true },
	{ FIELD(symbols, "module.kallsyms"), .is_needed = true },
	{ FIELD(core_symbols, "module.core_kallsyms"), .is_needed = true },
	{ FIELD(symtab, "mod_kallsyms.symtab"), .is_needed = true },
	{ FIELD(nr_symbols, "mod_kallsyms.num_symtab"), .is_needed = true },
	{ FIELD(strtab, "mod_kallsyms.strtab"), .is_needed = true },
	{ FIELD(typetab, "mod_kallsyms.typetab"), .is_needed = true },
	{ FIELD(exports, "module.syms") },
	{ FIELD(nr_exports, "module.num_syms") },
	{ FIELD(export, "kernel_symbol") },
	{ FIELD(is_livepatch, "module.klp") },
	{ FIELD(percpu, "module.percpu") },
	{ FIELD(percpu_size, "module.percpu_size") },

	{ FIELD(memories, "module.mem") },
	{ FIELD(memory, "module_memory") },
	{ FIELD(memory_base, "module_memory.base") },
	{ FIELD(memory_size, "module_memory.size") },
	{ FIELD(core_layout, "module.core_layout") },
	{ FIELD(init_layout, "module.init_layout") },
	{ FIELD(layout_base, "module_layout.base") },
	{ FIELD(layout_ends[KMAPX_TEXT], "module_layout.text_size") },
	{ FIELD(layout_ends[KMAPX_RODATA], "module_layout.ro_size") },
	{ FIELD(layout_ends[KMAPX_RO_AFTER_INIT], "module_layout.ro_after_init_size") },
	{ FIELD(layout_ends[KMAPX_DATA], "module_layout.size") },

	{ FIELD(sections, "module.sect_attrs") },
	{ FIELD(attributes, "module_sect_attrs.grp.bin_attrs") },
	{ FIELD(section_name, "bin_attribute.attr.name") },
	{ FIELD(section_address, "module_sect_attr.address") },
	{ FIELD(section_address, "bin_attribute.private") },

	{ FIELD(its_pages, "module.arch.its_pages.pages") },
	{ FIELD(its_pages, "module.its_page_array") },
	{ FIELD(nr_its_pages, "module.arch.its_pages.num") },
	{ FIELD(nr_its_pages, "module.its_num_pages") },
	{ FIELD(got_offset, "module.arch.got_offset") },
	{ FIELD(got_size, "module.arch.got_size") },
	{ FIELD(plt_offset, "module.arch.plt_offset") },
	{ FIELD(plt_size, "module.arch.plt_size") },
	{ FIELD(trampolines, "module.arch.trampolines_start") },
	{ FIELD(trampolines_end, "module.arch.trampolines_end") },
	{ FIELD(ftrace_stubs, "module.arch.ool_stubs") },
	{ FIELD(nr_ftrace_stubs, "module.arch.ool_stub_count") },
	{ FIELD(ftrace_stub, "ftrace_ool_stub") },
};

static const char *const state_names[] = {
	[KMAPX_LOADING] = "MODULE_STATE_COMING",
	[KMAPX_LIVE] = "MODULE_STATE_LIVE",
	[KMAPX_UNLOADING] = "MODULE_STATE_GOING",
};

static const char *const memory_type_names[] = {
	[KMAPX_TEXT] = "MOD_TEXT",
	[KMAPX_RODATA] = "MOD_RODATA",
	[KMAPX_RO_AFTER_INIT] = "MOD_RO_AFTER_INIT",
	[KMAPX_DATA] = "MOD_DATA",
	[KMAPX_INIT_TEXT] = "MOD_INIT_TEXT",
};

static int fail_lacking(struct kmapx_walk *walk, const char *name)
{
	kmapx_walk_fail(walk, ENODATA, "the kernel's BTF has no %s", name);
	return walk->err;
}

static int find_region_fields(struct kmapx_walk *walk, struct kmapx_module_fields *fields)
{
	if (fields->core_layout.size && fields->layout_base.size)
		return 0;
	if (!fields->memories.size || !fields->memory_base.size || !fields->memory_size.size)
		return fail_lacking(walk, "module.mem");
	for (size_t kind = 0; kind < ARRAY_SIZE(memory_type_names); kind++) {
		fields->memory_types[kind] = kmapx_enumerator_find(walk->btf, "mod_mem_type",
								   memory_type_names[kind]);
		if (fields->memory_types[kind] < 0)
			return fail_lacking(walk, memory_type_names[kind]);
	}
	return 0;
}

int kmapx_module_fields_find(struct kmapx_walk *walk, struct kmapx_module_fields *fields)
{
	memset(fields, 0, sizeof(*fields));
	for (size_t i = 0; i < ARRAY_SIZE(named_fields); i++) {
		const struct named_field *named = &named_fields[i];
		struct kmapx_field *field = (void *)((char *)fields + named->offset);

		if (!field->size)
			*field = kmapx_field_find(walk->btf, named->path);
		if (!field->size && named->is_needed)
			return fail_lacking(walk, named->path);
	}
	for (size_t state = 0; state < ARRAY_SIZE(state_names); state++) {
		fields->states[state] = kmapx_enumerator_find(walk->btf, "module_state",
							      state_names[state]);
		if (fields->states[state] < 0)
			return fail_lacking(walk, state_names[state]);
	}
	return find_region_fields(walk, fields);
}
