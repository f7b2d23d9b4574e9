// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx breakpoint" prints the perf event that watches a variable, if the machine can. */
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "commands.h"
#include "model/machine.h"
#include "query.h"
#include "source.h"
#include "target/target.h"
#include "types/types.h"

static const char *length_text, *offset_text, *cpu_text;
static const char *access_text = "w";

/* Exits unless perf can watch a kernel address on this kind of machine. */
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

/* Returns 0 for an option that was not given. */
static uint64_t parse_number(const char *option, const char *text)
{
	uint64_t value = 0;

	if (!text)
		return 0;
	if (kmapx_has_hex_prefix(text) && kmapx_parse_hex(text, &value))
		return value;
	if (!kmapx_parse_decimal(text, &value))
		cli_die_usage("%s needs a number, not '%s'", option, text);
	return value;
}

static bool access_is(const char *text)
{
	return strcmp(access_text, text) == 0;
}

/* Returns what follows "MODULE:" in @query, or all of it. */
static const char *skip_module(const char *query)
{
	const char *colon = strchr(query, ':');

	return colon ? colon + 1 : query;
}

/* Returns the one variable that @query means, or exits. */
static struct kmapx_symbol find_variable(const struct kmapx_snapshot *snap, const char *query)
{
	struct matches matches = { 0 };
	const struct kmapx_symbol *other;
	struct kmapx_symbol best;
	bool is_exact_match;

	query_find(snap, query, &matches);
	if (!matches.list.count && !snap->kernel.kallsyms_all)
		cli_die("no symbol matches '%s': this kernel lists no variables (CONFIG_KALLSYMS_ALL)",
			query);
	if (!matches.list.count)
		cli_die("no symbol matches '%s'", query);
	best = matches.list.at[0];
	is_exact_match = strcmp(best.name, skip_module(query)) == 0;
	kmapx_array_for_each(other, &matches.list) {
		bool is_alias = other->address == best.address;
		/* The exact name beats one that has a suffix. */
		bool is_worse = is_exact_match && strcmp(other->name, best.name) != 0;

		if (!is_alias && !is_worse)
			cli_die("'%s' matches several symbols: see 'kmapx lookup', and choose with MODULE:NAME",
				query);
	}
	free(matches.list.at);

	if (!kmapx_entry_is_variable(best.entry))
		cli_die("%s is not a variable: its kind is %s", best.name, best.kind);
	if (best.entry->kind == KMAPX_PERCPU && !cpu_text)
		cli_die("%s is a per-CPU variable: it has another address on each CPU, so give --cpu",
			best.name);
	if (best.entry->kind != KMAPX_PERCPU && cpu_text)
		cli_die("%s is not a per-CPU variable, so --cpu means nothing for it", best.name);
	return best;
}

/* Brackets are an index if they follow no dot, begin with a digit and hold no range. */
static bool is_glob(const char *name)
{
	bool has_bracket_without_digit = fnmatch("*[[][!0-9]*", name, 0) == 0;

	return strpbrk(name, "*?-") || strstr(name, ".[") || has_bracket_without_digit;
}

/* Whether some symbol is called the first @length bytes of @text. */
static bool is_symbol_name(const struct kmapx_snapshot *snap, const char *text, size_t length)
{
	char *name = xcheck_pointer(strndup(text, length));
	struct kmapx_symbol symbol = { 0 };
	bool is_found = kmapx_find_next(snap, name, &symbol);

	free(name);
	return is_found;
}

/*
 * Returns the member's path, such as ".comm[2]", at the end of @query. A symbol's own name may have
 * dots, as in "count.3", so the variable is the longest start that is a name. A glob has no path.
 */
static const char *find_member_path(const struct kmapx_snapshot *snap, const char *query)
{
	const char *name = skip_module(query);
	const char *no_path = query + strlen(query);

	if (is_glob(name))
		return no_path;
	for (size_t length = strcspn(name, "["); length > 0; length--) {
		bool may_end_name = !name[length] || name[length] == '.' || name[length] == '[';

		if (may_end_name && is_symbol_name(snap, name, length))
			return name + length;
	}
	return no_path;
}

static bool find_member(struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
			const char *path, struct kmapx_member *member, struct kmapx_error *error)
{
	struct kmapx_types *types = source_read_types(snap, error);
	int err;

	if (!types) {
		kmapx_error_prefix(error, "no types");
		return false;
	}
	err = kmapx_member_find(types, symbol, path, member, error);
	kmapx_types_destroy(types);
	return !err;
}

/* Returns the bytes of @symbol that @path names. An empty @path is the whole variable. */
static struct kmapx_member find_part(struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
				     const char *path)
{
	struct kmapx_member part = { .size = symbol->size };
	bool size_is_gap = !kmapx_variable_has_known_size(symbol->entry);
	struct kmapx_error error;

	if (*path) {
		if (!find_member(snap, symbol, path, &part, &error))
			cli_fail(&error);
		return part;
	}
	if (length_text || !size_is_gap)
		return part;
	/* A variable with only a gap for its size may still have a type. */
	if (find_member(snap, symbol, "", &part, &error) && part.size)
		return part;
	cli_die("the size of %s is only a gap, of %" PRIu64 " bytes: give --length, or --vmlinux",
		symbol->name, symbol->size);
}

/* Returns how far @cpu's copy of a per-CPU variable lies from its symbol. */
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
		cli_die("the range to watch reaches past the end of %s, which has at most %" PRIu64
			" bytes",
			name, size);
}

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* Some machines need natural alignment. On the others the bytes must lie in one aligned word. */
static bool is_aligned(const struct kmapx_machine *machine, uint64_t address, uint64_t length)
{
	uint64_t word_size = machine->watch_length_max;

	if (machine->watch_rules & KMAPX_WATCH_ALIGNED)
		return address % length == 0;
	return address % word_size + length <= word_size;
}

static void check_watchable(const struct kmapx_snapshot *snap, const struct kmapx_machine *machine,
			    uint64_t address, uint64_t length)
{
	uint64_t longest = machine->watch_length_max;

	if (!is_power_of_two(length) || length > longest)
		cli_die("%s watches a power of two up to %" PRIu64 " bytes, not %" PRIu64
			": choose a member, or a part with --length and --offset",
			snap->kernel.arch, longest, length);
	if (!is_aligned(machine, address, length))
		cli_die("0x%" PRIx64 " is not aligned for a length of %" PRIu64
			": give a shorter --length",
			address, length);
	if (access_is("r") && !(machine->watch_rules & KMAPX_WATCH_READS_ALONE))
		cli_die("%s can't watch reads alone: use --access rw", snap->kernel.arch);
	if (machine->watch_rules & KMAPX_WATCH_SYSTEM_WIDE)
		cli_warn(
			"on %s this event needs 'perf record -a': the kernel refuses it for a task",
			snap->kernel.arch);
}

static int run(int argc, char **argv)
{
	uint64_t offset = parse_number("--offset", offset_text);
	uint64_t length = parse_number("--length", length_text);
	uint64_t cpu = parse_number("--cpu", cpu_text);
	const char *query = argv[0];
	const struct kmapx_machine *machine;
	struct kmapx_snapshot *snap;
	struct kmapx_symbol symbol;
	struct kmapx_member part;
	const char *path;
	uint64_t address;
	char *name;

	if (argc != 1)
		cli_die_usage("exactly one variable's name is needed");
	if (!access_is("r") && !access_is("w") && !access_is("rw"))
		cli_die_usage("--access takes r, w or rw, not '%s'", access_text);

	kmapx_close(source_open(KMAPX_NO_WATCH, &snap));
	path = find_member_path(snap, query);
	name = xcheck_pointer(strndup(query, (size_t)(path - query)));
	symbol = find_variable(snap, name);
	machine = find_machine(&snap->kernel);
	part = find_part(snap, &symbol, path);
	if (!length_text)
		length = part.size - offset;
	check_within(query, part.size, offset, length);
	check_within(symbol.name, symbol.size, part.offset + offset, length);

	address = symbol.address + part.offset + offset;
	if (cpu_text)
		address += cpu_offset(snap, cpu);
	address &= kmapx_highest_address(snap);
	check_watchable(snap, machine, address, length);
	printf("mem:0x%" PRIx64 "/%" PRIu64 ":%s\n", address, length, access_text);
	free(name);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_VALUE("length", 'l', "N", &length_text, "watch N bytes, not the whole variable"),
	CLI_VALUE("offset", 0, "N", &offset_text, "start N bytes into the variable"),
	CLI_VALUE("cpu", 0, "N", &cpu_text, "watch CPU N's copy of a per-CPU variable"),
	CLI_VALUE("access", 0, "HOW", &access_text, "watch w (writes, the default), r or rw"),
	{ 0 },
};

const struct cli_command command_breakpoint = {
	.name = "breakpoint",
	.operands = "[MODULE:]NAME[.MEMBER | [INDEX]]...",
	.purpose = "Print the event with which 'perf record -e' watches a variable.",
	.options = options,
	.run = run,
};
