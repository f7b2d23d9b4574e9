// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the command line, prints help, and runs the command. */
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <unistd.h>

#include "cli.h"
#include "lacking.h"
#include "source.h"

#define OPTIONS_MAX 32
/* getopt's value for an option with no letter is this plus the option's index. */
#define LONG_ONLY 256
/* Where each option's description starts in --help. */
#define HELP_COLUMN 24

struct cli_source cli_source;

/* A space and the name of the subcommand that runs, or nothing. */
static char subcommand[32];
static bool want_help, want_version;

static const struct cli_option common_options[] = {
	CLI_VALUE("from", 0, "PATH", &cli_source.from,
		  "read a saved file or folder, a dump or a kernel image"),
	CLI_VALUE("boot", 0, "BOOT", &cli_source.boot,
		  "read the file kept for a boot: -1 is the previous boot"),
	CLI_VALUE("arch", 0, "MACHINE", &cli_source.arch,
		  "the architecture, if the --from input doesn't tell it"),
	CLI_VALUE("vmlinux", 0, "FILE", &cli_source.vmlinux,
		  "use this debug vmlinux, whose build-id must match"),
	CLI_FLAG("debuginfod", 0, &cli_source.debuginfod,
		 "fetch missing debug files from $DEBUGINFOD_URLS"),
	CLI_FLAG("no-refine", 0, &cli_source.no_refine,
		 "take no sizes from a vmlinux, .ko, BTF or BPF program"),
	CLI_FLAG("help", 'h', &want_help, "show this help"),
	CLI_FLAG("version", 'V', &want_version, "show the version"),
	{ 0 },
};

/* All the options of one command, in the order of its --help. */
struct option_list {
	const struct cli_option *at[OPTIONS_MAX];
	size_t count;
};

static struct option_list options_of(const struct cli_command *command)
{
	const struct cli_option *tables[] = { command->options, command->shared_options,
					      common_options };
	struct option_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct cli_option *row = tables[i]; row && row->name; row++)
			if (list.count < OPTIONS_MAX)
				list.at[list.count++] = row;
	return list;
}

void cli_die_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	cli_vwarn(format, args);
	va_end(args);
	fprintf(stderr, "Try '%s%s --help' for more information.\n", cli_program, subcommand);
	exit(CLI_EXIT_USAGE);
}

static void print_option_help(const struct cli_option *option)
{
	int width;

	if (option->letter)
		width = printf(" -%c, --%s ", option->letter, option->name);
	else
		width = printf("     --%s ", option->name);
	if (option->argument)
		width += printf("%s", option->argument);
	printf("%*s%s\n", kmapx_max(HELP_COLUMN - width, 1), "", option->help);
}

static void print_help(const struct cli_command *command, const struct option_list *list)
{
	printf("Usage:\n %s%s [options]", cli_program, subcommand);
	if (command->operands)
		printf(" %s", command->operands);
	printf("\n\n%s\n\nOptions:\n", command->purpose);
	for (size_t i = 0; i < list->count; i++)
		print_option_help(list->at[i]);
	printf("\nFor more details see %s(1).\n", cli_program);
}

static void print_commands(const char *purpose, const struct cli_command *const *commands)
{
	printf("Usage:\n %s COMMAND [options]\n\n%s\n\nCommands:\n", cli_program, purpose);
	for (size_t i = 0; commands[i]; i++)
		printf(" %-11s %s\n", commands[i]->name, commands[i]->purpose);
	printf("\nFor more details see '%s COMMAND --help' and %s(1).\n", cli_program, cli_program);
}

static void print_version(void)
{
	printf("%s %s\n%s", cli_program, KMAPX_VERSION, KMAPX_LACKING);
}

/* What getopt_long() returns for the option at @index. */
static int getopt_value(const struct option_list *list, size_t index)
{
	return list->at[index]->letter ? list->at[index]->letter : LONG_ONLY + (int)index;
}

/* Returns the option for which getopt_long() has just returned @value, or exits. */
static const struct cli_option *parsed_option(const struct option_list *list, int value,
					      char **argv)
{
	if (value == ':')
		cli_die_usage("option '%s' needs an argument", argv[optind - 1]);
	for (size_t i = 0; i < list->count; i++) {
		if (getopt_value(list, i) == value)
			return list->at[i];
		if (value == '?' && getopt_value(list, i) == optopt)
			cli_die_usage("option '--%s' takes no argument", list->at[i]->name);
	}
	if (optopt > 0 && optopt < LONG_ONLY)
		cli_die_usage("unknown option '-%c'", optopt);
	cli_die_usage("unknown or ambiguous option '%s'", argv[optind - 1]);
}

static void set_value(const struct cli_option *option, const char *value)
{
	bool is_list = strcmp(option->argument, "LIST") == 0;

	/* An empty value is usually an unset shell variable, and as a folder it would mean "/". */
	if (!*value && !is_list)
		cli_die_usage("the %s of option '--%s' is empty", option->argument, option->name);
	if (is_list && *option->value)
		value = xasprintf("%s,%s", *option->value, value);
	*option->value = value;
}

static void parse_options(const struct option_list *list, int argc, char **argv)
{
	/* The colon keeps getopt quiet, and has it return ':' for a missing argument. */
	char shorts[1 + 2 * OPTIONS_MAX + 1] = ":";
	struct option longs[OPTIONS_MAX + 1] = { 0 };
	char *next_short = shorts + 1;
	int value;

	for (size_t i = 0; i < list->count; i++) {
		const struct cli_option *option = list->at[i];

		longs[i].name = option->name;
		longs[i].has_arg = option->argument ? required_argument : no_argument;
		longs[i].val = getopt_value(list, i);
		if (option->letter)
			*next_short++ = option->letter;
		if (option->letter && option->argument)
			*next_short++ = ':';
	}
	while ((value = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		const struct cli_option *option = parsed_option(list, value, argv);

		if (option->argument)
			set_value(option, optarg);
		else
			*option->flag = true;
	}
}

int cli_option_length(const struct cli_command *command, const char *word)
{
	const struct option_list list = options_of(command ? command : &(struct cli_command){ 0 });
	const char *name;

	if (!kmapx_starts_with(word, "--"))
		return 0;
	name = word + strlen("--");
	for (size_t i = 0; i < list.count; i++) {
		const struct cli_option *option = list.at[i];
		char after_name;

		if (!kmapx_starts_with(name, option->name))
			continue;
		after_name = name[strlen(option->name)];
		if (!after_name && option->argument)
			return 2;
		if (!after_name || after_name == '=')
			return 1;
	}
	return 0;
}

char **cli_split_list(const char *list)
{
	size_t text_size, nr_pointers;
	char **words;
	char *rest;

	if (!list)
		return NULL;
	/* A pointer for each byte and one for the NULL come before a copy of the text. */
	text_size = strlen(list) + 1;
	nr_pointers = text_size + 1;
	words = (char **)xcalloc(1, nr_pointers * sizeof(*words) + text_size);
	rest = memcpy((void *)(words + nr_pointers), list, text_size);
	for (size_t i = 0; rest; i++)
		words[i] = strsep(&rest, ",");
	return words;
}

/*
 * A file that we open would take the number of a closed standard stream, and get what was meant
 * for that. An O_PATH descriptor holds the number, and fails every read and write.
 */
static void hold_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			cli_die("descriptor %d is closed", fd);
}

/* Returns @status, unless output was lost: that must not look like success. */
static int flush_stdout(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	if (errno != EPIPE)
		cli_warn("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

static int run_command(const struct cli_command *command, int argc, char **argv)
{
	const struct option_list list = options_of(command);

	if (command->filter_args)
		argc = command->filter_args(argc, argv);
	parse_options(&list, argc, argv);
	if (want_help) {
		print_help(command, &list);
		return EXIT_SUCCESS;
	}
	if (want_version) {
		print_version();
		return EXIT_SUCCESS;
	}
	if (optind < argc && !command->operands)
		cli_die_usage("unexpected argument '%s'", argv[optind]);
	if (cli_source.boot)
		cli_source.from = boot_choose(cli_source.boot, cli_source.from);
	return command->run(argc - optind, argv + optind);
}

int cli_main(const char *program, const struct cli_command *command, int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	cli_program = program;
	hold_closed_streams();
	if (command->name)
		snprintf(subcommand, sizeof(subcommand), " %s", command->name);
	return flush_stdout(run_command(command, argc, argv));
}

int cli_dispatch(const char *program, const char *purpose,
		 const struct cli_command *const *commands, int argc, char **argv)
{
	const char *word;
	int index = 1;

	cli_program = program;
	/* The common options may come before the subcommand's name. */
	while (index + 1 < argc && cli_option_length(NULL, argv[index]))
		index += cli_option_length(NULL, argv[index]);
	if (index >= argc)
		cli_die_usage("a command is needed");
	word = argv[index];
	for (size_t i = 0; commands[i]; i++) {
		if (strcmp(word, commands[i]->name) != 0)
			continue;
		/* Drop the subcommand's name, by moving the words before it up by one. */
		memmove((void *)(argv + 1), (void *)argv, (size_t)index * sizeof(*argv));
		return cli_main(program, commands[i], argc - 1, argv + 1);
	}
	if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0)
		print_commands(purpose, commands);
	else if (strcmp(word, "-V") == 0 || strcmp(word, "--version") == 0)
		print_version();
	else
		cli_die_usage("unknown command '%s'", word);
	return flush_stdout(EXIT_SUCCESS);
}
