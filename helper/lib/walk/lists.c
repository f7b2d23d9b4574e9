// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Follows a dumped kernel's lists: of its modules, of their BTF, and of the code that it has made.
 */
#include "walk/module.h"

/* The variables lie within this many bytes after any one of them. */
#define DATA_SIZE_MAX ((uint64_t)32 << 20)
#define PAGE_SIZE_4K 4096
#define BPF_NAME_START "bpf_"
#define MODULE_BTF_SIZE_MAX ((uint64_t)64 << 20)

/* Where a struct bpf_ksym has its members, and what leads from there to a program's size. */
struct bpf_fields {
	struct kmapx_field node, start, end, name, is_program;
	struct kmapx_field ksym_in_aux, program, program_size;
};

static struct bpf_fields find_bpf_fields(const struct btf *btf)
{
	return (struct bpf_fields){
		.node = kmapx_field_find(btf, "bpf_ksym.lnode"),
		.start = kmapx_field_find(btf, "bpf_ksym.start"),
		.end = kmapx_field_find(btf, "bpf_ksym.end"),
		.name = kmapx_field_find(btf, "bpf_ksym.name"),
		.is_program = kmapx_field_find(btf, "bpf_ksym.prog"),
		.ksym_in_aux = kmapx_field_find(btf, "bpf_prog_aux.ksym"),
		.program = kmapx_field_find(btf, "bpf_prog_aux.prog"),
		.program_size = kmapx_field_find(btf, "bpf_prog.jited_len"),
	};
}

static uint64_t try_pointer(struct kmapx_walk *walk, uint64_t address)
{
	return kmapx_walk_try_number(walk, address, KMAPX_WORD_SIZE);
}

/* Once it has been in sysfs, a module points at itself. */
static bool is_module_node(struct kmapx_walk *walk, const struct kmapx_module_fields *fields,
			   uint64_t node)
{
	uint64_t module = node - fields->list.offset;

	return try_pointer(walk, module + fields->self.offset) == module;
}

static bool is_bpf_node(struct kmapx_walk *walk, const struct bpf_fields *fields, uint64_t node)
{
	uint64_t ksym = node - fields->node.offset;
	char start[sizeof(BPF_NAME_START) - 1];

	return fields->node.size &&
	       kmapx_walk_try(walk, ksym + fields->name.offset, start, sizeof(start)) &&
	       memcmp(start, BPF_NAME_START, sizeof(start)) == 0;
}

/* Returns the last node of the list whose head is at @address, or 0 if none is or it is empty. */
static uint64_t last_node_of(struct kmapx_walk *walk, uint64_t address, uint64_t image_end)
{
	uint64_t text = walk->image.parts[KMAPX_PART_TEXT].start;
	uint64_t last = try_pointer(walk, address + KMAPX_WORD_SIZE);

	/* Only lists of things that were allocated are of interest. */
	if (!last || last % KMAPX_WORD_SIZE || (last >= text && last < image_end))
		return 0;
	return try_pointer(walk, last) == address ? last : 0;
}

/*
 * Without CONFIG_KALLSYMS_ALL no symbol marks the lists. Each head is then the one place among the
 * core's variables that such a list leads back to.
 */
static void search_for_lists(struct kmapx_walk *walk, const struct kmapx_module_fields *fields)
{
	const struct bpf_fields bpf_fields = find_bpf_fields(walk->btf);
	uint64_t variable = kmapx_target_number(walk->target, "SYMBOL(init_uts_ns)");
	uint64_t address = kmapx_align(walk->tables.end, PAGE_SIZE_4K);
	uint64_t end = kmapx_max(variable, address) + DATA_SIZE_MAX;
	char byte;

	if (variable - address > 4 * DATA_SIZE_MAX)
		return;
	while (address < end && !walk->err && !(walk->found_modules && walk->found_bpf)) {
		uint64_t last;

		/* Freed init memory may come before the variables, but no hole among them. */
		if (address % PAGE_SIZE_4K == 0 && !kmapx_walk_try(walk, address, &byte, 1)) {
			if (address > variable)
				return;
			address += PAGE_SIZE_4K;
			continue;
		}
		last = last_node_of(walk, address, variable);
		if (last && !walk->found_modules && is_module_node(walk, fields, last))
			walk->found_modules = address;
		else if (last && !walk->found_bpf && is_bpf_node(walk, &bpf_fields, last))
			walk->found_bpf = address;
		address += KMAPX_WORD_SIZE;
	}
}

/* Returns 0 if the core has no variable of that @name, or several. */
static uint64_t variable_address(const struct kmapx_walk *walk, const char *name)
{
	const struct kmapx_entry *entry = kmapx_only_variable(kmapx_core(kmapx_walk_draft(walk)),
							      name, false);

	return entry ? entry->address : 0;
}

/* Tells each module where its BTF lies. That is a copy: the section is gone after the load. */
static void locate_module_btf(struct kmapx_walk *walk)
{
	const struct kmapx_field node = kmapx_field_find(walk->btf, "btf_module.list");
	const struct kmapx_field module = kmapx_field_find(walk->btf, "btf_module.module");
	const struct kmapx_field btf = kmapx_field_find(walk->btf, "btf_module.btf");
	const struct kmapx_field data = kmapx_field_find(walk->btf, "btf.data");
	const struct kmapx_field size = kmapx_field_find(walk->btf, "btf.data_size");
	uint64_t head = variable_address(walk, "btf_modules");
	kmapx_addresses nodes = { 0 };

	if (!head || !node.size)
		return;
	kmapx_walk_list(walk, head, "modules' BTF", &nodes);
	kmapx_walk_end_part(walk, "types for some modules");
	for (size_t i = 0; i < nodes.count && !walk->err; i++) {
		uint64_t entry = nodes.at[i] - node.offset;
		const struct kmapx_region *region = kmapx_region_find(
			kmapx_walk_draft(walk), kmapx_walk_field(walk, entry, module));
		uint64_t types = kmapx_walk_field(walk, entry, btf);
		uint64_t address = kmapx_walk_field(walk, types, data);
		uint64_t length = kmapx_walk_field(walk, types, size);

		if (region && !kmapx_owner_is_core(region->owner) &&
		    length <= MODULE_BTF_SIZE_MAX) {
			region->owner->btf_address = address;
			region->owner->btf_size = (uint32_t)length;
		}
		kmapx_walk_end_part(walk, "types for %s",
				    region ? region->owner->name : "a module");
	}
	free(nodes.at);
}

static uint64_t find_modules(struct kmapx_walk *walk, const struct kmapx_module_fields *fields)
{
	uint64_t head = variable_address(walk, "modules");

	if (head)
		return head;
	search_for_lists(walk, fields);
	if (!walk->found_modules)
		kmapx_walk_fail(
			walk, ENODATA,
			"either none was loaded, or their list can't be found in %s, whose kernel lacks CONFIG_KALLSYMS_ALL",
			walk->target->name);
	return walk->found_modules;
}

int kmapx_walk_modules(struct kmapx_walk *walk, bool wants_symbols)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	struct kmapx_module_fields fields;
	kmapx_addresses nodes = { 0 };
	uint64_t head = 0;

	if (kmapx_module_fields_find(walk, &fields) == 0)
		head = find_modules(walk, &fields);
	if (!head)
		return kmapx_walk_end_part(walk, "modules");

	kmapx_walk_list(walk, head, "modules", &nodes);
	draft->caps.lists_modules = !walk->err;
	kmapx_walk_end_part(walk, "whole list of modules");
	/* The kernel's list has the newest first. */
	for (size_t i = nodes.count; i-- > 0 && !walk->err;) {
		struct kmapx_module_walk module = {
			.walk = walk,
			.fields = &fields,
			.address = nodes.at[i] - fields.list.offset,
			.wants_symbols = wants_symbols,
		};

		kmapx_walk_module(&module);
	}
	free(nodes.at);
	if (walk->err || !wants_symbols)
		return walk->err;

	walk->err = kmapx_walk_name_stubs(walk);
	if (!walk->err)
		locate_module_btf(walk);
	return walk->err;
}

static void add_piece(struct kmapx_walk *walk, const char *owner, struct kmapx_entry entry,
		      const char *name)
{
	if (walk->err || !entry.address || !entry.size || !*name)
		return;
	if (kmapx_generated_add(walk->generated, owner, entry, name, 0))
		kmapx_walk_fail_memory(walk);
}

/* A ksym's end may be that of its allocation, so only a program's own size is exact. */
static void add_bpf(struct kmapx_walk *walk, const struct bpf_fields *fields, uint64_t ksym)
{
	uint64_t start = kmapx_walk_field(walk, ksym, fields->start);
	uint64_t room = kmapx_walk_field(walk, ksym, fields->end) - start;
	struct kmapx_entry entry = kmapx_generated_entry(start, 0);
	char name[KMAPX_CODE_NAME_SIZE];

	kmapx_walk_string(walk, ksym + fields->name.offset, name, sizeof(name));
	if (kmapx_walk_field(walk, ksym, fields->is_program) && fields->program.size) {
		uint64_t aux = ksym - fields->ksym_in_aux.offset;

		entry.size = kmapx_walk_field(walk, kmapx_walk_field(walk, aux, fields->program),
					      fields->program_size);
	}
	if (!entry.size || entry.size > room) {
		entry.size = room;
		entry.basis = KMAPX_BASIS_GAP;
	}
	add_piece(walk, KMAPX_BPF_OWNER, entry, name);
}

static void walk_bpf(struct kmapx_walk *walk)
{
	const struct bpf_fields fields = find_bpf_fields(walk->btf);
	uint64_t head = walk->found_bpf ? walk->found_bpf : variable_address(walk, "bpf_kallsyms");
	kmapx_addresses nodes = { 0 };

	if (!head || !fields.node.size)
		return;
	kmapx_walk_list(walk, head, "BPF programs", &nodes);
	kmapx_walk_end_part(walk, "whole list of BPF programs");
	for (size_t i = 0; i < nodes.count && !walk->err; i++) {
		add_bpf(walk, &fields, nodes.at[i] - fields.node.offset);
		kmapx_walk_end_part(walk, "name for a BPF program");
	}
	free(nodes.at);
}

/* A list of pieces of code that all have one name, as kallsyms gives it. */
static const struct code_list {
	const char *owner, *name;
	/* The variable that is the list's head or has it, and its member in that case. */
	const char *variable, *head;
	/* The members of each node. Without a size, a piece is one page. */
	const char *node, *start, *size;
} code_lists[] = {
	{ KMAPX_FTRACE_OWNER, "ftrace_trampoline", .variable = "ftrace_ops_trampoline_list",
	  .node = "ftrace_ops.list", .start = "ftrace_ops.trampoline",
	  .size = "ftrace_ops.trampoline_size" },
	{ KMAPX_KPROBES_OWNER, "kprobe_insn_page", .variable = "kprobe_insn_slots",
	  .head = "kprobe_insn_cache.pages", .node = "kprobe_insn_page.list",
	  .start = "kprobe_insn_page.insns" },
	{ KMAPX_KPROBES_OWNER, "kprobe_optinsn_page", .variable = "kprobe_optinsn_slots",
	  .head = "kprobe_insn_cache.pages", .node = "kprobe_insn_page.list",
	  .start = "kprobe_insn_page.insns" },
};

static void walk_code_list(struct kmapx_walk *walk, const struct code_list *list)
{
	const struct kmapx_field node = kmapx_field_find(walk->btf, list->node);
	const struct kmapx_field start = kmapx_field_find(walk->btf, list->start);
	uint64_t head = variable_address(walk, list->variable);
	kmapx_addresses nodes = { 0 };
	struct kmapx_field size = { 0 };

	if (!head || !node.size)
		return;
	if (list->head)
		head += kmapx_field_find(walk->btf, list->head).offset;
	if (list->size)
		size = kmapx_field_find(walk->btf, list->size);
	kmapx_walk_list(walk, head, list->name, &nodes);
	for (size_t i = 0; i < nodes.count; i++) {
		uint64_t address = nodes.at[i] - node.offset;
		struct kmapx_entry entry =
			kmapx_generated_entry(kmapx_walk_field(walk, address, start),
					      kmapx_walk_draft(walk)->kernel.page_size);

		if (list->size)
			entry.size = kmapx_walk_field(walk, address, size);
		add_piece(walk, list->owner, entry, list->name);
	}
	kmapx_walk_end_part(walk, "name for each %s", list->name);
	free(nodes.at);
}

int kmapx_walk_generated(struct kmapx_walk *walk)
{
	walk_bpf(walk);
	for (size_t i = 0; i < ARRAY_SIZE(code_lists) && !walk->err; i++)
		walk_code_list(walk, &code_lists[i]);
	return walk->err;
}
