// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <inttypes.h>

#include "commands.h"
#include "machine.h"
#include "query.h"

static const char *length_text, *offset_text, *access_text = "w";

/* perf takes lengths of 1, 2, 4 and 8. */
static const struct limits {
	const char *arch;
	uint64_t length_max;
	/* Whether the address must be a multiple of the length, or only stay within a word. */
	bool aligned, can_watch_reads_alone;
	/* The kernel refuses to watch its own memory for a single task. */
	bool only_system_wide;
} all_limits[] = {
	{ .arch = "x86_64", .length_max = 8, .aligned = true },
	{ .arch = "i[3-6]86", .length_max = 4, .aligned = true },
	{ .arch = "aarch64*",
	  .length_max = 8,
	  .can_watch_reads_alone = true,
	  .only_system_wide = true },
	{ .arch = "ppc*", .length_max = 8, .can_watch_reads_alone = true },
	{ .arch = "loongarch64", .length_max = 8, .aligned = true, .can_watch_reads_alone = true },
};

static const struct limits *find_limits(const struct kmapx_kernel *kernel)
{
	const char *arch = kernel->arch;
	struct kmapx_error error;

	if (kmapx_machine_check_named(kernel, &error))
		cli_fail(&error);
	for (size_t i = 0; i < ARRAY_SIZE(all_limits); i++)
		if (fnmatch(all_limits[i].arch, arch, 0) == 0)
			return &all_limits[i];
	if (kmapx_starts_with(arch, "arm"))
		cli_die("on %s, the kernel lets perf watch no kernel address", arch);
	cli_die("perf has no hardware breakpoints on %s", arch);
}

static uint64_t parse_number(const char *option, const char *text)
{
	uint64_t value = 0;

	if (text &&
	    !(kmapx_has_hex_prefix(text) ? kmapx_parse_hex : kmapx_parse_decimal)(text, &value))
		cli_die_usage("%s needs a number, not '%s'", option, text);
	return value;
}

static const struct kmapx_symbol *find_variable(const struct kmapx_map *map, const char *query)
{
	const char *colon = strchr(query, ':'), *name = colon ? colon + 1 : query;
	const struct kmapx_symbol *symbol;
	struct matches matches = { 0 };
	struct kmapx_names names;

	if (kmapx_names_init(&names, map))
		cli_die("out of memory");
	query_find(&names, query, &matches);
	if (!matches.list.count)
		cli_die("no symbol matches '%s'%s", query,
			map->kernel.kallsyms_all ?
				"" :
				": this kernel lists no variables (CONFIG_KALLSYMS_ALL)");
	symbol = matches.list.at[0];
	for (size_t i = 1; i < matches.list.count; i++)
		if (matches.list.at[i]->address != symbol->address &&
		    (strcmp(matches.list.at[i]->name, symbol->name) == 0 ||
		     strcmp(name, symbol->name) != 0))
			cli_die("'%s' matches several symbols: see 'kmapx lookup', and choose with MODULE:NAME",
				query);
	free((void *)matches.list.at);
	kmapx_names_deinit(&names);

	if (symbol->kind == KMAPX_PERCPU)
		cli_die("%s is a per-CPU variable: it has another address on each CPU",
			symbol->name);
	if (symbol->kind != KMAPX_OBJECT)
		cli_die("%s is not a variable: its kind is %s", symbol->name,
			kmapx_map_word_text(map, symbol->kind));
	return symbol;
}

static void check_range(const struct kmapx_map *map, const struct kmapx_symbol *symbol,
			uint64_t offset, uint64_t length)
{
	const struct limits *limits = find_limits(&map->kernel);
	uint64_t address = symbol->address + offset;

	if (!length_text && !kmapx_basis_is_exact(symbol->basis))
		cli_die("the size of %s is only a gap, of %" PRIu64
			" bytes: give --length, or --vmlinux",
			symbol->name, symbol->size);
	if (offset >= symbol->size || length > symbol->size - offset)
		cli_die("that reaches past the end of %s, which has at most %" PRIu64 " bytes",
			symbol->name, symbol->size);
	if (!length || (length & (length - 1)) || length > limits->length_max)
		cli_die("%s watches a power of two up to %" PRIu64 " bytes, not %" PRIu64
			": choose a part with --length and --offset",
			map->kernel.arch, limits->length_max, length);
	if (limits->aligned ? address % length != 0 :
			      address % limits->length_max + length > limits->length_max)
		cli_die("0x%" PRIx64 " is not aligned for a length of %" PRIu64
			": give a shorter --length",
			address, length);
	if (strcmp(access_text, "r") == 0 && !limits->can_watch_reads_alone)
		cli_die("%s can't watch reads alone: use --access rw", map->kernel.arch);
	if (limits->only_system_wide)
		cli_warn(
			"on %s this event needs 'perf record -a': the kernel refuses it for a task",
			map->kernel.arch);
}

static int run(int argc, char **argv)
{
	uint64_t offset = parse_number("--offset", offset_text),
		 length = parse_number("--length", length_text);
	const struct kmapx_symbol *symbol;
	struct kmapx_map *map;

	if (argc != 1)
		cli_die_usage("one variable's name is needed");
	if (strcmp(access_text, "r") != 0 && strcmp(access_text, "w") != 0 &&
	    strcmp(access_text, "rw") != 0)
		cli_die_usage("--access takes r, w or rw, not '%s'", access_text);
	map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	symbol = find_variable(map, argv[0]);
	if (!length_text)
		length = symbol->size - offset;
	check_range(map, symbol, offset, length);
	printf("mem:0x%" PRIx64 "/%" PRIu64 ":%s\n", symbol->address + offset, length, access_text);
	kmapx_map_destroy(map);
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
