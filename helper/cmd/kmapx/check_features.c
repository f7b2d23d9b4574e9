// SPDX-License-Identifier: GPL-2.0-or-later
/* What this kernel gives: sizes, types, code and backtraces. Each is tried, not assumed. */
#include "check.h"
#include "model/machine.h"
#include "source.h"
#include "target/target.h"

/* How many of the core's symbols of one kind got their sizes in each way. */
struct sources {
	size_t all, vmlinux, declared, rules, gaps;
};

static struct sources count_sources(const struct kmapx_snapshot *snap, uint8_t kind)
{
	const struct kmapx_entry *symbol;
	struct sources count = { 0 };

	kmapx_array_for_each(symbol, &kmapx_core(snap)->symtab->entries) {
		if (symbol->kind != kind)
			continue;
		count.all++;
		if (symbol->basis == KMAPX_BASIS_DECL || symbol->basis == KMAPX_BASIS_BTF)
			count.declared++;
		else if (kmapx_basis_is_exact(symbol->basis))
			count.vmlinux++;
		else if (symbol->basis == KMAPX_BASIS_CODE || symbol->basis == KMAPX_BASIS_DATA)
			count.rules++;
		else
			count.gaps++;
	}
	return count;
}

static void check_functions(const struct kmapx_snapshot *snap)
{
	struct sources count = count_sources(snap, KMAPX_FUNC);

	check_say(
		2 * count.gaps > count.all ? FINDING_NOTE : FINDING_OK, "sizes",
		"the core's functions: %zu from a vmlinux, %zu from their code, %zu from the gap to the next symbol",
		count.vmlinux, count.rules, count.gaps);
}

static void check_variables(const struct kmapx_snapshot *snap)
{
	struct sources count = count_sources(snap, KMAPX_OBJECT);

	if (!count.all) {
		check_say(FINDING_NOTE, "sizes",
			  "the kernel lists no variables: that needs CONFIG_KALLSYMS_ALL");
		return;
	}
	check_say(
		count.vmlinux || count.declared ? FINDING_OK : FINDING_NOTE, "sizes",
		"the core's variables: %zu from a vmlinux, %zu from their declarations, %zu from their bytes, %zu from the gap to the next symbol",
		count.vmlinux, count.declared, count.rules, count.gaps);
	if (!count.vmlinux && !count.declared && !snap->no_module_tables)
		check_say(
			FINDING_NOTE, "sizes",
			"the module has no declarations for this build of the kernel: build it again, with this kernel's headers");
}

static void check_kcore(struct kmapx_target *kernel)
{
	struct kmapx_error error;

	if (kmapx_target_open_memory(kernel, &error))
		check_say(FINDING_NOTE, "kcore", "%s, so no code", error.message);
	else
		check_say(FINDING_OK, "kcore", "readable, so 'kmapx-elf --code' gives code");
}

static void check_types(const struct kmapx_target *kernel)
{
	struct kmapx_error error;
	struct btf *btf;

	if (kmapx_target_btf(kernel, NULL, NULL, &btf, &error))
		check_say(FINDING_NOTE, "btf", "none, so no --types: %s", error.message);
	else
		check_say(FINDING_OK, "btf", "present, so 'kmapx-elf --types' gives types");
	kmapx_btf_destroy(btf);
}

static void check_backtraces(const struct kmapx_debuginfo *debug)
{
	const struct kmapx_snapshot *snap = debug->snap;

	if (debug->no_unwind || debug->no_memory)
		check_say(FINDING_NOTE, "backtraces", "no unwind tables: %s",
			  debug->no_unwind ? debug->no_unwind->message :
					     "they are read from /proc/kcore");
	else
		check_say(FINDING_OK, "backtraces", "'kmapx-elf --unwind' makes tables from %s",
			  debug->unwinds_by_orc			     ? "ORC" :
			  kmapx_machine_is(&snap->kernel, EM_X86_64) ? "frame pointers" :
								       "the code");
}

void check_features(void)
{
	const struct kmapx_request request =
		source_request((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
	const struct kmapx_debug_request parts = { .unwind = true };
	/* The checks of kcore and BTF need no tables. */
	struct kmapx_target *kernel = cli_need(kmapx_live_target_create(KMAPX_KCORE, NULL));
	struct kmapx_debuginfo debug;
	struct kmapx_error error;

	check_kcore(kernel);
	/* If the tables can't be read, the check of those says why. */
	if (kmapx_debuginfo_open(&debug, &request, &parts, &error) == 0) {
		check_functions(debug.snap);
		check_variables(debug.snap);
		check_backtraces(&debug);
		kmapx_debuginfo_close(&debug);
	}
	check_types(kernel);
	kmapx_target_close(kernel);
}
