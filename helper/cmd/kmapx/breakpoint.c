// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx breakpoint" words a perf event that watches a variable, if the machine can. */
#include <inttypes.h>

#include "commands.h"
#include "model/machine.h"
#include "query.h"
#include "source.h"

static const char *length_text, *offset_text, *access_text = "w";

static const struct kmapx_machine *find_machine(const struct kmapx_kernel *kernel)
{
	const struct kmapx_machine *machine = kmapx_machine_find(kernel->arch);
	struct kmapx_error error;

	if (kmapx_machine_check_named(kernel, &error))
		cli_fail(&error);
	if (machine && (machine->watch_rules & KMAPX_WATCH_USER_ONLY))
		cli_die("on %s, the kernel lets perf watch no kernel address", kernel->arch);
	if (!machine || !machine->watch_length_max)
		cli_die("perf has no hardware breakpoints on %s", kernel->arch);
	return machine;
}

static uint64_t parse_number(const char *option, const char *text)
{
	uint64_t value = 0;

	if (text &&
	    !(kmapx_has_hex_prefix(text) ? kmapx_parse_hex : kmapx_parse_decimal)(text, &value))
		cli_die_usage("%s needs a number, not '%s'", option, text);
	return value;
}

static struct kmapx_symbol find_variable(const struct kmapx_snapshot *snap, const char *query)
{
	const char *colon = strchr(query, ':'), *name = colon ? colon + 1 : query;
	struct kmapx_symbol symbol;
	struct matches matches = { 0 };

	query_find(snap, query, &matches);
	if (!matches.list.count)
		cli_die("no symbol matches '%s'%s", query,
			snap->kernel.kallsyms_all ?
				"" :
				": this kernel lists no variables (CONFIG_KALLSYMS_ALL)");
	symbol = matches.list.at[0];
	for (size_t i = 1; i < matches.list.count; i++)
		if (matches.list.at[i].address != symbol.address &&
		    (strcmp(matches.list.at[i].name, symbol.name) == 0 ||
		     strcmp(name, symbol.name) != 0))
			cli_die("'%s' matches several symbols: see 'kmapx lookup', and choose with MODULE:NAME",
				query);
	free(matches.list.at);

	if (symbol.entry->kind == KMAPX_PERCPU)
		cli_die("%s is a per-CPU variable: it has another address on each CPU",
			symbol.name);
	if (symbol.entry->kind != KMAPX_OBJECT)
		cli_die("%s is not a variable: its kind is %s", symbol.name, symbol.kind);
	return symbol;
}

static void check_range(const struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
			uint64_t offset, uint64_t length)
{
	const struct kmapx_machine *machine = find_machine(&snap->kernel);
	uint64_t longest = machine->watch_length_max, address = symbol->address + offset;

	if (!length_text && !symbol->is_exact)
		cli_die("the size of %s is only a gap, of %" PRIu64
			" bytes: give --length, or --vmlinux",
			symbol->name, symbol->size);
	if (offset >= symbol->size || length > symbol->size - offset)
		cli_die("that reaches past the end of %s, which has at most %" PRIu64 " bytes",
			symbol->name, symbol->size);
	if (!length || (length & (length - 1)) || length > longest)
		cli_die("%s watches a power of two up to %" PRIu64 " bytes, not %" PRIu64
			": choose a part with --length and --offset",
			snap->kernel.arch, longest, length);
	if (machine->watch_rules & KMAPX_WATCH_ALIGNED ? address % length != 0 :
							 address % longest + length > longest)
		cli_die("0x%" PRIx64 " is not aligned for a length of %" PRIu64
			": give a shorter --length",
			address, length);
	if (strcmp(access_text, "r") == 0 && !(machine->watch_rules & KMAPX_WATCH_READS_ALONE))
		cli_die("%s can't watch reads alone: use --access rw", snap->kernel.arch);
	if (machine->watch_rules & KMAPX_WATCH_SYSTEM_WIDE)
		cli_warn(
			"on %s this event needs 'perf record -a': the kernel refuses it for a task",
			snap->kernel.arch);
}

static int run(int argc, char **argv)
{
	uint64_t offset = parse_number("--offset", offset_text),
		 length = parse_number("--length", length_text);
	struct kmapx_symbol symbol;
	struct kmapx_snapshot *snap;

	if (argc != 1)
		cli_die_usage("one variable's name is needed");
	if (strcmp(access_text, "r") != 0 && strcmp(access_text, "w") != 0 &&
	    strcmp(access_text, "rw") != 0)
		cli_die_usage("--access takes r, w or rw, not '%s'", access_text);
	kmapx_close(source_open(KMAPX_NO_WATCH, &snap));
	symbol = find_variable(snap, argv[0]);
	if (!length_text)
		length = symbol.size - offset;
	check_range(snap, &symbol, offset, length);
	printf("mem:0x%" PRIx64 "/%" PRIu64 ":%s\n", symbol.address + offset, length, access_text);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "length", 'l', "N", "watch N bytes, not the whole variable", NULL, &length_text },
	{ "offset", 0, "N", "start N bytes into it", NULL, &offset_text },
	{ "access", 0, "HOW", "watch w (writes, the default), r or rw", NULL, &access_text },
	{ 0 },
};

const struct cli_command command_breakpoint = {
	.name = "breakpoint",
	.operands = "[MODULE:]NAME",
	.purpose = "Print the event with which 'perf record -e' watches a variable.",
	.options = options,
	.run = run,
};
