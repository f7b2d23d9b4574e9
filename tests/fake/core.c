// SPDX-License-Identifier: GPL-2.0-or-later
/* The core: a few functions, its banner, build-id and BTF, and the heads of its lists. */
#include <inttypes.h>

#include "fake.h"

/* What comes before is left for a boot loader's header. */
#define STEXT 0x100
#define FUNCTION_GAP ((uint64_t)0x40)
#define NR_FUNCTIONS 4
/* In PAGE_RODATA, after the banner. */
#define STRING 0x100
#define NOTES 0x200
#define KALLSYMS 0x300

static void put_variables(uint64_t data)
{
	put_string(data + INIT_UTS_NS, "Linux");
	put_string(data + INIT_UTS_NS + 130, RELEASE);
	list_init(data + MODULES);
	list_init(data + BTF_MODULES);
	list_init(data + BPF_KALLSYMS);
	list_init(data + FTRACE_TRAMPOLINES);
	for (uint64_t i = 0; i < NR_EMPTY_LISTS; i++)
		list_init(data + EMPTY_LISTS + i * size_of("list_head"));
}

void put_core(FILE *info)
{
	uint64_t text = page_address(PAGE_TEXT) + STEXT;
	uint64_t rodata = page_address(PAGE_RODATA);
	uint64_t data = page_address(PAGE_DATA);
	uint64_t notes_end = put_build_id(rodata + NOTES, 0xcc);
	uint64_t btf_end = put_btf(page_address(PAGE_BTF));
	const struct symbol symbols[] = {
		{ page_address(PAGE_TEXT), "T_text" },
		{ text, "T_stext" },
		{ text, "Tpot_boil" },
		{ page_address(PAGE_TEXT) + POT_STIR, "tpot_stir" },
		{ text + 2 * FUNCTION_GAP, "T_etext" },
		{ text + 3 * FUNCTION_GAP, "T_sinittext" },
		{ text + 3 * FUNCTION_GAP, "Tstart_kernel" },
		{ text + 4 * FUNCTION_GAP, "T_einittext" },
		{ rodata, "D__start_rodata" },
		{ rodata, "Dlinux_banner" },
		{ rodata + STRING, "r__func__.0" },
		{ rodata + NOTES, "R__start_notes" },
		{ notes_end, "R__stop_notes" },
		{ page_address(PAGE_BTF), "R__start_BTF" },
		{ btf_end, "R__stop_BTF" },
		{ data, "D__end_rodata" },
		{ data, "D_sdata" },
		{ data + INIT_UTS_NS, "Dinit_uts_ns" },
		{ data + MODULES, "dmodules" },
		{ data + BTF_MODULES, "dbtf_modules" },
		{ data + BPF_KALLSYMS, "dbpf_kallsyms" },
		{ data + FTRACE_TRAMPOLINES, "dftrace_ops_trampoline_list" },
		{ data + PRB, "dprb" },
		{ data + INIT_TASK, has_option("no-init-task") ? "Dkettle" : "Dinit_task" },
		{ data + 0x800, "D_edata" },
		{ data + 0x800, "B__bss_start" },
		{ data + 0x900, "B__bss_stop" },
		{ data + 0x900, "B_end" },
	};

	for (uint64_t i = 0; i < NR_FUNCTIONS; i++) {
		memset(bytes_at(text + i * FUNCTION_GAP), machine->padding, FUNCTION_GAP);
		put_bytes(text + i * FUNCTION_GAP, machine->code, 4);
	}
	put_string(rodata, "Linux version " RELEASE " (me@here) (gcc) #1 SMP\n");
	put_string(rodata + STRING, "pot_boil");
	put_kallsyms(rodata + KALLSYMS, symbols, ARRAY_SIZE(symbols), info);
	put_variables(data);
	fprintf(info, "SYMBOL(_stext)=%" PRIx64 "\n", text);
	fprintf(info, "SYMBOL(init_uts_ns)=%" PRIx64 "\n", data + INIT_UTS_NS);
}
