// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's structs, cut down to what kmapx reads: where their members lie, and their BTF. */
#include <bpf/btf.h>
#include <err.h>

#include "fake.h"

#define MEMBERS_MAX 16

struct member {
	const char *name;
	/* A struct's tag, "char" or "int". NULL is a word, which serves for a pointer too. */
	const char *type;
	/* Not 0 for an array. */
	unsigned int count;
};

/* Members follow each other with no padding. A struct comes after those that it holds. */
static const struct type {
	const char *tag;
	struct member members[MEMBERS_MAX];
} types[] = {
#define WORD(text) { .name = (text) }
#define OF(tag, text) { .name = (text), .type = (tag) }
#define ARRAY(tag, text, length) { .name = (text), .type = (tag), .count = (length) }
	{ "list_head", { WORD("next"), WORD("prev") } },
	{ "attribute", { WORD("name") } },
	{ "bin_attribute", { OF("attribute", "attr"), WORD("private") } },
	{ "attribute_group", { WORD("bin_attrs") } },
	{ "module_sect_attrs", { OF("attribute_group", "grp") } },
	{ "module_kobject", { WORD("mod") } },
	{ "module_memory", { WORD("base"), WORD("size") } },
	{ "module_layout",
	  { WORD("base"), OF("int", "size"), OF("int", "text_size"), OF("int", "ro_size"),
	    OF("int", "ro_after_init_size") } },
	{ "mod_kallsyms", { WORD("symtab"), WORD("num_symtab"), WORD("strtab"), WORD("typetab") } },
	{ "kernel_symbol", { OF("int", "value_offset"), OF("int", "name_offset") } },
	{ "module",
	  { WORD("state"), OF("list_head", "list"), ARRAY("char", "name", 56),
	    OF("module_kobject", "mkobj"), WORD("syms"), WORD("num_syms"),
	    ARRAY("module_memory", "mem", 5), OF("module_layout", "core_layout"),
	    OF("module_layout", "init_layout"), WORD("kallsyms"),
	    OF("mod_kallsyms", "core_kallsyms"), WORD("sect_attrs"), WORD("percpu"),
	    WORD("percpu_size") } },
	{ "btf", { WORD("data"), WORD("data_size") } },
	{ "btf_module", { OF("list_head", "list"), WORD("module"), WORD("btf") } },
	{ "bpf_ksym",
	  { WORD("start"), WORD("end"), ARRAY("char", "name", 128), OF("list_head", "lnode"),
	    WORD("prog") } },
	{ "bpf_prog", { WORD("jited_len") } },
	{ "bpf_prog_aux", { WORD("prog"), OF("bpf_ksym", "ksym") } },
	{ "ftrace_ops", { WORD("trampoline"), WORD("trampoline_size"), OF("list_head", "list") } },
	{ "prb_data_blk_lpos", { WORD("begin"), WORD("next") } },
	{ "prb_desc", { WORD("state_var"), OF("prb_data_blk_lpos", "text_blk_lpos") } },
	{ "printk_info", { WORD("ts_nsec"), ARRAY("char", "text_len", 2) } },
	{ "prb_desc_ring",
	  { OF("int", "count_bits"), WORD("descs"), WORD("infos"), WORD("head_id"),
	    WORD("tail_id") } },
	{ "prb_data_ring", { OF("int", "size_bits"), WORD("data") } },
	{ "printk_ringbuffer",
	  { OF("prb_desc_ring", "desc_ring"), OF("prb_data_ring", "text_data_ring") } },
	{ "inactive_task_frame",
	  { WORD("r15"), WORD("r14"), WORD("r13"), WORD("r12"), WORD("bx"), WORD("bp"),
	    WORD("ret_addr") } },
	{ "cpu_context",
	  { WORD("x19"), WORD("x20"), WORD("x21"), WORD("x22"), WORD("x23"), WORD("x24"),
	    WORD("x25"), WORD("x26"), WORD("x27"), WORD("x28"), WORD("fp"), WORD("sp"),
	    WORD("pc") } },
	{ "stack_frame", { WORD("empty"), ARRAY(NULL, "gprs", 10) } },
	{ "thread_struct", { WORD("sp"), WORD("ksp"), OF("cpu_context", "cpu_context") } },
	{ "signal_struct", { OF("list_head", "thread_head") } },
	{ "task_struct",
	  { OF("int", "__state"), OF("int", "on_cpu"), WORD("stack"), OF("list_head", "tasks"),
	    OF("int", "exit_state"), OF("int", "pid"), WORD("real_parent"), WORD("group_leader"),
	    OF("list_head", "thread_node"), ARRAY("char", "comm", 16), WORD("signal"),
	    OF("thread_struct", "thread") } },
};

/* Takes a tag, or a path that starts with one. */
static const struct type *find_type(const char *path)
{
	size_t length = strcspn(path, ".");

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strncmp(types[i].tag, path, length) == 0 && !types[i].tag[length])
			return &types[i];
	errx(1, "there is no struct for %s", path);
}

static uint64_t member_size(const struct member *member)
{
	uint64_t size = member->type ? size_of(member->type) : WORD_SIZE;

	return member->count ? member->count * size : size;
}

uint64_t size_of(const char *tag)
{
	uint64_t size = 0;

	if (strcmp(tag, "char") == 0)
		return 1;
	if (strcmp(tag, "int") == 0)
		return 4;
	for (const struct member *member = find_type(tag)->members; member->name; member++)
		size += member_size(member);
	return size;
}

static const struct member *find_member(const char *path, uint64_t *offset)
{
	const struct type *type = find_type(path);

	*offset = 0;
	for (const struct member *member = type->members; member->name; member++) {
		if (strcmp(member->name, path + strlen(type->tag) + 1) == 0)
			return member;
		*offset += member_size(member);
	}
	errx(1, "there is no member %s", path);
}

uint64_t offset_of(const char *path)
{
	uint64_t offset;

	find_member(path, &offset);
	return offset;
}

void set(uint64_t address, const char *path, uint64_t value)
{
	uint64_t offset;
	const struct member *member = find_member(path, &offset);

	put_number(address + offset, value, member_size(member));
}

static int add_member_type(struct btf *btf, const struct member *member)
{
	int id = btf__find_by_name(btf, member->type ? member->type : "long");

	if (!member->count)
		return id;
	return btf__add_array(btf, btf__find_by_name(btf, "int"), id, member->count);
}

static void add_struct(struct btf *btf, const struct type *type)
{
	int ids[MEMBERS_MAX];
	uint64_t offset = 0;
	size_t count;

	/* No other type can be added between a struct and its members. */
	for (count = 0; type->members[count].name; count++)
		ids[count] = add_member_type(btf, &type->members[count]);
	btf__add_struct(btf, type->tag, (uint32_t)size_of(type->tag));
	for (size_t i = 0; i < count; i++) {
		const struct member *member = &type->members[i];

		/* A kernel has either layouts or "mem", and kmapx prefers the layouts. */
		if (has_option("old") || !strstr(member->name, "_layout"))
			btf__add_field(btf, member->name, ids[i], (uint32_t)offset * 8, 0);
		offset += member_size(member);
	}
}

static void add_nested_module(struct btf *btf)
{
	int id = btf__add_struct(btf, "module", WORD_SIZE);

	for (int i = 0; i < 150; i++)
		btf__add_field(btf, NULL, id, 0, 0);
}

static void add_enum(struct btf *btf, const char *tag, const char *const *names)
{
	btf__add_enum(btf, tag, 4);
	for (int value = 0; names[value]; value++)
		btf__add_enum_value(btf, names[value], value);
}

uint64_t put_btf(uint64_t address)
{
	static const char *const states[] = { "MODULE_STATE_LIVE", "MODULE_STATE_COMING",
					      "MODULE_STATE_GOING", NULL };
	static const char *const memories[] = { "MOD_TEXT", "MOD_RODATA",    "MOD_RO_AFTER_INIT",
						"MOD_DATA", "MOD_INIT_TEXT", NULL };
	struct btf *btf = btf__new_empty();
	const void *raw;
	uint32_t size;

	btf__set_endianness(btf, machine->big_endian ? BTF_BIG_ENDIAN : BTF_LITTLE_ENDIAN);
	btf__add_int(btf, "char", 1, 0);
	btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	btf__add_int(btf, "long", WORD_SIZE, BTF_INT_SIGNED);
	add_enum(btf, "module_state", states);
	add_enum(btf, "mod_mem_type", memories);
	if (has_option("nested"))
		add_nested_module(btf);
	for (size_t i = 0; !has_option("nested") && i < ARRAY_SIZE(types); i++)
		add_struct(btf, &types[i]);
	raw = btf__raw_data(btf, &size);
	address = put_bytes(address, raw, size);
	btf__free(btf);
	return address;
}
