// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel has loaded or made since its boot: two modules, and generated code. */
#include "fake.h"

/* A module's regions, as offsets in its first page. Its data takes in the second page too. */
#define RODATA 0x400
#define DATA 0x800
#define END (2 * PAGE_SIZE)
/* Within those. The struct module starts the data. */
#define PLT 0x100
#define EXPORT (RODATA + 0x40)
#define LEVEL (DATA + 0x200)
#define SECTIONS (DATA + 0x300)
#define BTF_MODULE (DATA + 0x600)
/* In the second page, after the symbols. */
#define TYPETAB 0x100
#define STRTAB 0x200

/* These follow the enums in types.c. */
enum {
	STATE_LIVE,
	STATE_COMING
};
enum {
	MOD_TEXT,
	MOD_RODATA,
	MOD_RO_AFTER_INIT,
	MOD_DATA
};

struct module_symbol {
	const char *name;
	uint64_t offset, size;
	uint8_t info;
	char letter;
};

static void put_memory(uint64_t module, uint64_t type, uint64_t base, uint64_t size)
{
	uint64_t element = module + offset_of("module.mem") + type * size_of("module_memory");

	set(element, "module_memory.base", base);
	set(element, "module_memory.size", size);
}

static void put_regions(uint64_t module, uint64_t base)
{
	uint64_t layout = module + offset_of("module.core_layout");

	if (has_option("old")) {
		set(layout, "module_layout.base", base);
		set(layout, "module_layout.text_size", RODATA);
		set(layout, "module_layout.ro_size", DATA);
		set(layout, "module_layout.ro_after_init_size", DATA);
		set(layout, "module_layout.size", END);
	} else {
		put_memory(module, MOD_TEXT, base, RODATA);
		put_memory(module, MOD_RODATA, base + RODATA, DATA - RODATA);
		put_memory(module, MOD_DATA, base + DATA, END - DATA);
	}
}

static void put_sections(uint64_t module, uint64_t base)
{
	static const struct {
		const char *name;
		uint64_t offset;
	} sections[] = {
		{ ".text", 0 }, { ".plt", PLT }, { ".note.gnu.build-id", RODATA }, { ".data", DATA }
	};
	uint64_t group = base + SECTIONS;
	uint64_t array = group + size_of("module_sect_attrs");
	uint64_t next = array + (ARRAY_SIZE(sections) + 1) * WORD_SIZE;

	set(module, "module.sect_attrs", group);
	set(group, "attribute_group.bin_attrs", array);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		uint64_t name = next + size_of("bin_attribute");

		put_number(array + i * WORD_SIZE, next, WORD_SIZE);
		set(next, "attribute.name", name);
		set(next, "bin_attribute.private", base + sections[i].offset);
		next = kmapx_align(put_string(name, sections[i].name), WORD_SIZE);
	}
}

/* The first of the @symbols is exported. */
static void put_symbols(uint64_t module, uint64_t base, const struct module_symbol *symbols,
			size_t count)
{
	uint64_t table = module + offset_of("module.core_kallsyms");
	uint64_t page = base + PAGE_SIZE;
	uint64_t name = page + STRTAB + 1;

	set(module, "module.syms", base + EXPORT);
	set(module, "module.num_syms", 1);
	set(base + EXPORT, "kernel_symbol.value_offset", symbols[0].offset - EXPORT);
	set(base + EXPORT, "kernel_symbol.name_offset", name - (base + EXPORT + 4));

	set(module, "module.kallsyms", table);
	set(table, "mod_kallsyms.symtab", page);
	set(table, "mod_kallsyms.num_symtab", count + 1);
	set(table, "mod_kallsyms.typetab", page + TYPETAB);
	set(table, "mod_kallsyms.strtab", page + STRTAB);
	for (size_t i = 0; i < count; i++) {
		uint64_t sym = page + (i + 1) * sizeof(Elf64_Sym);

		put_number(sym + offsetof(Elf64_Sym, st_name), name - (page + STRTAB), 4);
		put_number(sym + offsetof(Elf64_Sym, st_info), symbols[i].info, 1);
		put_number(sym + offsetof(Elf64_Sym, st_shndx), 1, 2);
		put_number(sym + offsetof(Elf64_Sym, st_value), base + symbols[i].offset, 8);
		put_number(sym + offsetof(Elf64_Sym, st_size), symbols[i].size, 8);
		put_bytes(page + TYPETAB + i + 1, &symbols[i].letter, 1);
		name = put_string(name, symbols[i].name);
	}
}

/* BTF that adds no types: a header, whose two sections are empty. */
static void put_module_btf(uint64_t module, uint64_t entry)
{
	const uint64_t header_size = 24;
	uint64_t btf = entry + size_of("btf_module");
	uint64_t header = btf + size_of("btf");

	put_number(header, 0xeb9f, 2);
	put_number(header + 2, 1, 1);
	put_number(header + 4, header_size, 4);
	set(btf, "btf.data", header);
	set(btf, "btf.data_size", header_size);
	set(entry, "btf_module.module", module);
	set(entry, "btf_module.btf", btf);
	list_add(page_address(PAGE_DATA) + BTF_MODULES, entry + offset_of("btf_module.list"));
}

/* Returns the address of its struct module. */
static uint64_t put_module(enum page page, const char *name, const char *function,
			   const char *variable)
{
	const struct module_symbol symbols[] = {
		{ function, 0x10, 0x24, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 't' },
		{ variable, LEVEL, 4, ELF64_ST_INFO(STB_LOCAL, STT_OBJECT), 'd' },
	};
	uint64_t base = page_address(page);
	uint64_t module = base + DATA;

	put_string(module + offset_of("module.name"), name);
	set(module + offset_of("module.mkobj"), "module_kobject.mod", module);
	list_add(page_address(PAGE_DATA) + MODULES, module + offset_of("module.list"));
	put_bytes(base + symbols[0].offset, machine->code, 4);
	/* A slot that leads to the function: adrp x16, .; add x16, x16, #0x10; br x16 */
	if (machine->elf_machine == EM_AARCH64)
		put_bytes(base + PLT, "\x10\0\0\x90\x10\x42\0\x91\0\x02\x1f\xd6", 12);
	put_build_id(base + RODATA, (uint8_t)name[0]);
	put_regions(module, base);
	put_sections(module, base);
	put_symbols(module, base, symbols, ARRAY_SIZE(symbols));
	put_module_btf(module, base + BTF_MODULE);
	return module;
}

void put_modules(void)
{
	bool is_hostile = has_option("hostile");
	uint64_t jug = put_module(PAGE_JUG, "jug", "jug_fill", "jug_level");
	uint64_t mug = put_module(PAGE_MUG, is_hostile ? "m\033[2J g\n" : "mug",
				  is_hostile ? "f\033[2J l\n" : "mug_fill", "mug_level");

	set(mug, "module.state", has_option("loading") ? STATE_COMING : STATE_LIVE);
	if (has_option("loop"))
		set(jug + offset_of("module.list"), "list_head.next",
		    mug + offset_of("module.list"));
}

void put_generated_code(void)
{
	uint64_t data = page_address(PAGE_DATA);
	uint64_t code = page_address(PAGE_BPF);
	uint64_t aux = code + 0x800;
	uint64_t ksym = aux + offset_of("bpf_prog_aux.ksym");
	uint64_t program = aux + size_of("bpf_prog_aux");
	uint64_t ops = program + size_of("bpf_prog");

	set(aux, "bpf_prog_aux.prog", program);
	set(program, "bpf_prog.jited_len", 0x33);
	set(ksym, "bpf_ksym.start", code);
	set(ksym, "bpf_ksym.end", code + 0x100);
	set(ksym, "bpf_ksym.prog", true);
	put_string(ksym + offset_of("bpf_ksym.name"), "bpf_prog_0123456789abcdef_sieve");
	list_add(data + BPF_KALLSYMS, ksym + offset_of("bpf_ksym.lnode"));

	set(ops, "ftrace_ops.trampoline", code + 0x400);
	set(ops, "ftrace_ops.trampoline_size", 0x50);
	list_add(data + FTRACE_TRAMPOLINES, ops + offset_of("ftrace_ops.list"));
}
