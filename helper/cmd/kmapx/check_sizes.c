// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx check" on the core's sizes: how many came about in each way. */
#include "check.h"

/* How many of the core's symbols of one kind got their sizes in each way. */
struct size_counts {
	size_t all, vmlinux, declared, rules, gaps;
};

static struct size_counts count_sizes(const struct kmapx_snapshot *snap, uint8_t kind)
{
	const struct kmapx_entry *symbol;
	struct size_counts count = { 0 };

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

static void check_function_sizes(const struct kmapx_snapshot *snap)
{
	const struct size_counts count = count_sizes(snap, KMAPX_FUNC);
	bool are_most_gaps = 2 * count.gaps > count.all;

	check_report(
		are_most_gaps ? CHECK_NOTE : CHECK_OK, "sizes",
		"the core's functions: %zu from a vmlinux, %zu from their code, %zu from the gap to the next symbol",
		count.vmlinux, count.rules, count.gaps);
}

static void check_variable_sizes(const struct kmapx_snapshot *snap)
{
	const struct size_counts count = count_sizes(snap, KMAPX_OBJECT);
	bool has_true_sizes = count.vmlinux || count.declared;

	if (!count.all) {
		check_note("sizes",
			   "the kernel lists no variables: that needs CONFIG_KALLSYMS_ALL");
		return;
	}
	check_report(
		has_true_sizes ? CHECK_OK : CHECK_NOTE, "sizes",
		"the core's variables: %zu from a vmlinux, %zu from their declarations, %zu from their bytes, %zu from the gap to the next symbol",
		count.vmlinux, count.declared, count.rules, count.gaps);
	if (!has_true_sizes && snap->caps.has_load_ids)
		check_note(
			"sizes",
			"the module has no declarations for this build of the kernel: build it again, with this kernel's headers");
}

void check_sizes(const struct kmapx_snapshot *snap)
{
	check_function_sizes(snap);
	check_variable_sizes(snap);
}
