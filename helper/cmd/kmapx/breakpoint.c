// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx breakpoint" words a perf event that watches a variable, if the machine can. */
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "commands.h"
#include "model/machine.h"
#include "query.h"
#include "source.h"
#include "target/target.h"
#include "types/types.h"

static const char *length_text, *offset_text, *cpu_text, *access_text = "w";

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

	if (!kmapx_entry_is_variable(symbol.entry))
		cli_die("%s is not a variable: its kind is %s", symbol.name, symbol.kind);
	if (symbol.entry->kind == KMAPX_PERCPU && !cpu_text)
		cli_die("%s is a per-CPU variable: it has another address on each CPU, so give --cpu",
			symbol.name);
	if (symbol.entry->kind != KMAPX_PERCPU && cpu_text)
		cli_die("%s is not a per-CPU variable, so --cpu means nothing for it", symbol.name);
	return symbol;
}

/* Brackets are an index if they follow no dot, begin with a digit and hold no range. */
static bool is_glob(const char *name)
{
	return strpbrk(name, "*?-") || strstr(name, ".[") || fnmatch("*[[][!0-9]*", name, 0) == 0;
}

/*
 * Where the path, such as ".comm[2]", starts in @query. A symbol's own name may have dots, as in
 * "count.3", so the variable is the longest start of it that is a name. A glob has no path.
 */
static size_t find_path(const struct kmapx_snapshot *snap, const char *query)
{
	const char *colon = strchr(query, ':'), *name = colon ? colon + 1 : query;

	for (size_t length = is_glob(name) ? 0 : strcspn(name, "["); length; length--) {
		char *start = strchr(".[", name[length]) ? cli_need(strndup(name, length)) : NULL;
		bool is_name = start && kmapx_find_next(snap, start, &(struct kmapx_symbol){ 0 });

		free(start);
		if (is_name)
			return (size_t)(name - query) + length;
	}
	return strlen(query);
}

/* The bytes that @path names. A variable with only a gap for its size may still have a type. */
static struct kmapx_member find_part(struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
				     const char *path)
{
	struct kmapx_member part = { 0, symbol->size };
	struct kmapx_types *types;
	struct kmapx_error error;
	bool is_found;

	if (!*path && (length_text || symbol->entry->basis >= KMAPX_BASIS_DATA))
		return part;
	types = source_read_types(snap, &error);
	if (!types)
		kmapx_error_prefix(&error, "no types");
	is_found = types && kmapx_member_find(types, symbol, path, &part, &error) == 0;
	kmapx_types_destroy(types);
	if (is_found && (*path || part.size))
		return part;
	if (*path)
		cli_fail(&error);
	cli_die("the size of %s is only a gap, of %" PRIu64 " bytes: give --length, or --vmlinux",
		symbol->name, symbol->size);
}

/* How far that CPU's copy of a per-CPU variable lies from its symbol. */
static uint64_t cpu_offset(const struct kmapx_snapshot *snap, uint64_t cpu)
{
	uint64_t table = kmapx_core_address(snap, "__per_cpu_offset");
	size_t size = snap->kernel.bits / 8;
	struct kmapx_error error;
	struct kmapx_target *kernel;
	uint64_t offset;
	char path[64];

	if (!snap->caps.is_running)
		cli_die("--cpu needs the running kernel: %s doesn't say where each CPU's variables are",
			snap->origin);
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%" PRIu64, cpu);
	if (access(path, F_OK))
		cli_die("there is no CPU %" PRIu64 " in /sys/devices/system/cpu", cpu);
	if (!table)
		cli_die("this kernel doesn't list __per_cpu_offset, which --cpu needs");
	if (kmapx_target_open_with_memory(snap, &kernel, &error) ||
	    kmapx_target_read_number(kernel, &snap->kernel, table + cpu * size, size, &offset,
				     &error))
		cli_fail(&error);
	kmapx_target_close(kernel);
	return offset;
}

static void check_within(const char *name, uint64_t size, uint64_t offset, uint64_t length)
{
	if (offset >= size || length > size - offset)
		cli_die("that reaches past the end of %s, which has at most %" PRIu64 " bytes",
			name, size);
}

static void check_watchable(const struct kmapx_snapshot *snap, const struct kmapx_machine *machine,
			    uint64_t address, uint64_t length)
{
	uint64_t longest = machine->watch_length_max;

	if (!length || (length & (length - 1)) || length > longest)
		cli_die("%s watches a power of two up to %" PRIu64 " bytes, not %" PRIu64
			": choose a member, or a part with --length and --offset",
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
	uint64_t cpu = parse_number("--cpu", cpu_text), address;
	const struct kmapx_machine *machine;
	struct kmapx_snapshot *snap;
	struct kmapx_symbol symbol;
	struct kmapx_member part;
	char *name;

	if (argc != 1)
		cli_die_usage("one variable's name is needed");
	if (strcmp(access_text, "r") != 0 && strcmp(access_text, "w") != 0 &&
	    strcmp(access_text, "rw") != 0)
		cli_die_usage("--access takes r, w or rw, not '%s'", access_text);
	kmapx_close(source_open(KMAPX_NO_WATCH, &snap));
	name = cli_need(strndup(argv[0], find_path(snap, argv[0])));
	symbol = find_variable(snap, name);
	machine = find_machine(&snap->kernel);
	part = find_part(snap, &symbol, argv[0] + strlen(name));
	if (!length_text)
		length = part.size - offset;
	check_within(argv[0], part.size, offset, length);
	check_within(symbol.name, symbol.size, part.offset + offset, length);
	address = symbol.address + part.offset + offset + (cpu_text ? cpu_offset(snap, cpu) : 0);
	address &= kmapx_highest_address(snap);
	check_watchable(snap, machine, address, length);
	printf("mem:0x%" PRIx64 "/%" PRIu64 ":%s\n", address, length, access_text);
	free(name);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "length", 'l', "N", "watch N bytes, not the whole variable", NULL, &length_text },
	{ "offset", 0, "N", "start N bytes into it", NULL, &offset_text },
	{ "cpu", 0, "N", "watch that CPU's copy of a per-CPU variable", NULL, &cpu_text },
	{ "access", 0, "HOW", "watch w (writes, the default), r or rw", NULL, &access_text },
	{ 0 },
};

const struct cli_command command_breakpoint = {
	.name = "breakpoint",
	.operands = "[MODULE:]NAME[.MEMBER | [INDEX]]...",
	.purpose = "Print the event with which 'perf record -e' watches a variable.",
	.options = options,
	.run = run,
};
