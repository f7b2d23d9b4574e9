// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the command line, and prints help, messages and advice. */
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "format/escape.h"
#include "lacking.h"
#include "source.h"

#define OPTIONS_MAX 32
/* getopt's value for an option with no letter: this plus its index. */
#define LONG_ONLY 256

struct cli_source cli_source;

static const char *program_name = "kmapx";
static const char *command_name;
static bool want_help, want_version;

static const struct cli_option common_options[] = {
	{ "from", 0, "PATH", "read a snapshot, symbol list, folder or tarball", NULL,
	  &cli_source.from },
	{ "boot", 0, "BOOT", "read a boot's kept file: -1 is the one before this", NULL,
	  &cli_source.boot },
	{ "arch", 0, "MACHINE", "the machine of a saved file or folder that doesn't say", NULL,
	  &cli_source.arch },
	{ "vmlinux", 0, "FILE", "take the core's sizes from FILE, of the same build-id", NULL,
	  &cli_source.vmlinux },
	{ "debuginfod", 0, NULL, "fetch that file from $DEBUGINFOD_URLS, if none is here",
	  &cli_source.debuginfod, NULL },
	{ "no-refine", 0, NULL, "look for no vmlinux, .ko, BTF or BPF program",
	  &cli_source.no_refine, NULL },
	{ "help", 'h', NULL, "show this help", &want_help, NULL },
	{ "version", 'V', NULL, "show the version", &want_version, NULL },
	{ 0 },
};

/* A message may quote a file or the kernel, so it is escaped like any name. */
static void print_message(FILE *to, const char *message)
{
	fprintf(to, "%s: ", program_name);
	kmapx_name_print(to, message, KMAPX_ESCAPE_UNPRINTABLE);
	fputc('\n', to);
}

char *cli_warning_text(const char *message)
{
	struct kmapx_bytes text = { 0 };
	FILE *stream = cli_need(kmapx_bytes_open(&text));

	print_message(stream, message);
	return cli_need(kmapx_bytes_close_text(stream, &text));
}

#define PRINT_ARGUMENTS(format)                                    \
	do {                                                       \
		char message[1024];                                \
		va_list args;                                      \
		va_start(args, format);                            \
		vsnprintf(message, sizeof(message), format, args); \
		va_end(args);                                      \
		print_message(stderr, message);                    \
	} while (0)

void cli_warn(const char *format, ...)
{
	PRINT_ARGUMENTS(format);
}

void cli_die(const char *format, ...)
{
	PRINT_ARGUMENTS(format);
	exit(EXIT_FAILURE);
}

static void print_invocation(FILE *to)
{
	fprintf(to, "%s%s%s", program_name, command_name ? " " : "",
		command_name ? command_name : "");
}

void cli_die_usage(const char *format, ...)
{
	PRINT_ARGUMENTS(format);
	fputs("Try '", stderr);
	print_invocation(stderr);
	fputs(" --help' for more information.\n", stderr);
	exit(CLI_EXIT_USAGE);
}

const char *cli_advice(const struct kmapx_error *error)
{
	static const char *const advice[] = {
		[KMAPX_CAUSE_NO_MODULE] =
			"Load it with 'modprobe kmapx', or read a saved snapshot with --from.",
		[KMAPX_CAUSE_NO_DEBUGFS] =
			"Run 'mount -t debugfs none /sys/kernel/debug', or load kmapx with procfs=1.",
		[KMAPX_CAUSE_NOT_ROOT] = "Run this as root, or read a saved snapshot with --from.",
		[KMAPX_CAUSE_NO_CAP_SYSLOG] =
			"Run this as root, outside any container or user namespace.",
		[KMAPX_CAUSE_KPTR_RESTRICT] =
			"Run 'sysctl kernel.kptr_restrict=1' to let root see them.",
		[KMAPX_CAUSE_ZERO_ADDRESSES] =
			"Read them as root, with sysctl kernel.kptr_restrict at 0 or 1.",
		[KMAPX_CAUSE_KERNEL_TOO_NEW] = "A later release of kmapx may.",
		[KMAPX_CAUSE_MODULE_TOO_OLD] =
			"Install this release's, and run 'rmmod kmapx && modprobe kmapx'.",
		[KMAPX_CAUSE_MODULE_BUSY] = "Other processes hold too many of kmapx's files open.",
		[KMAPX_CAUSE_MISSING_TABLE] =
			"The file may be cut short. A copy of 'snapshot' has every table.",
		[KMAPX_CAUSE_MIXED_GENERATIONS] =
			"Save the 'snapshot' file, whose tables are all of one instant.",
		[KMAPX_CAUSE_NO_BREAK_SPACE] =
			"The line has a no-break space, as from a web page: make it a plain one.",
		[KMAPX_CAUSE_NO_ARCH] = "Name it with --arch.",
		[KMAPX_CAUSE_DEBUGINFOD] =
			"It needs libdebuginfod, and a server in DEBUGINFOD_URLS.",
		[KMAPX_CAUSE_NO_HISTORY] =
			"The kmapx module keeps one while it is loaded, and 'kmapx save' writes it out.",
	};

	return error->cause < ARRAY_SIZE(advice) ? advice[error->cause] : NULL;
}

void cli_report(const struct kmapx_error *error)
{
	print_message(stderr, error->message);
	if (cli_advice(error))
		fprintf(stderr, "%s\n", cli_advice(error));
}

void cli_fail(const struct kmapx_error *error)
{
	cli_report(error);
	exit(EXIT_FAILURE);
}

void cli_report_missing(const struct kmapx_error *lack, const char *what, bool is_essential)
{
	struct kmapx_error error;

	if (!lack)
		return;
	error = *lack;
	kmapx_error_prefix(&error, "no %s", what);
	(is_essential ? cli_fail : cli_report)(&error);
}

void *cli_need(void *allocated)
{
	if (!allocated)
		cli_die("out of memory");
	return allocated;
}

char **cli_split_list(const char *list)
{
	size_t room = list ? strlen(list) + 2 : 0, count = 0;
	char **words, *rest;

	if (!list)
		return NULL;
	words = (char **)cli_need(calloc(room, sizeof(*words) + 1));
	rest = memcpy((void *)(words + room), list, room - 1);
	while (rest)
		words[count++] = strsep(&rest, ",");
	return words;
}

struct option_list {
	const struct cli_option *at[OPTIONS_MAX];
	size_t count;
};

static void add_options(struct option_list *list, const struct cli_option *option)
{
	for (; option && option->name && list->count < OPTIONS_MAX; option++)
		list->at[list->count++] = option;
}

static void list_options(struct option_list *list, const struct cli_command *command)
{
	if (command) {
		add_options(list, command->options);
		add_options(list, command->shared_options);
	}
	add_options(list, common_options);
}

static void print_help(const struct cli_command *command, const struct option_list *list)
{
	fputs("Usage:\n ", stdout);
	print_invocation(stdout);
	printf(" [options]%s%s\n\n%s\n\nOptions:\n", command->operands ? " " : "",
	       command->operands ? command->operands : "", command->purpose);
	for (size_t i = 0; i < list->count; i++) {
		const struct cli_option *option = list->at[i];
		int width = option->letter ? printf(" -%c, ", option->letter) : printf("     ");

		width += printf("--%s %s", option->name, option->argument ? option->argument : "");
		printf("%*s%s\n", width < 24 ? 24 - width : 1, "", option->help);
	}
	printf("\nFor more details see %s(1).\n", program_name);
}

static int option_value(const struct option_list *list, size_t index)
{
	return list->at[index]->letter ? list->at[index]->letter : LONG_ONLY + (int)index;
}

/* A LIST is split by commas, and its option may be repeated. */
static void set_value(const struct cli_option *option, const char *value)
{
	char *joined;

	/* It is usually a shell variable that was not set, and as a folder it would mean "/". */
	if (!*value && strcmp(option->argument, "LIST") != 0)
		cli_die_usage("the %s of option '--%s' is empty", option->argument, option->name);
	if (*option->value && strcmp(option->argument, "LIST") == 0)
		value = cli_need(asprintf(&joined, "%s,%s", *option->value, value) < 0 ? NULL :
											 joined);
	*option->value = value;
}

static void parse_options(const struct option_list *list, int argc, char **argv)
{
	struct option longs[OPTIONS_MAX + 1] = { 0 };
	char shorts[2 * OPTIONS_MAX + 2] = ":", *next = shorts + 1;
	size_t i;
	int got;

	for (i = 0; i < list->count; i++) {
		const struct cli_option *option = list->at[i];

		longs[i] = (struct option){ option->name,
					    option->argument ? required_argument : no_argument,
					    NULL, option_value(list, i) };
		if (option->letter)
			*next++ = option->letter;
		if (option->letter && option->argument)
			*next++ = ':';
	}
	while ((got = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (got == ':')
			cli_die_usage("option '%s' needs an argument", argv[optind - 1]);
		for (i = 0; i < list->count && option_value(list, i) != got;)
			i++;
		if (i == list->count && optopt > 0 && optopt < LONG_ONLY)
			cli_die_usage("bad option '-%c'", optopt);
		if (i == list->count)
			cli_die_usage("bad option '%s'", argv[optind - 1]);
		if (list->at[i]->argument)
			set_value(list->at[i], optarg);
		else
			*list->at[i]->flag = true;
	}
}

/* Output that was lost must not look like success. */
static int finish(int status)
{
	if ((fflush(stdout) == 0 && !ferror(stdout)))
		return status;
	if (errno != EPIPE)
		cli_warn("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

static void print_version(void)
{
	printf("%s %s\n%s", program_name, KMAPX_VERSION, KMAPX_LACKING);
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

static int run(const struct cli_command *command, int argc, char **argv)
{
	if (cli_source.boot)
		cli_source.from = boot_choose(cli_source.boot, cli_source.from);
	return command->run(argc, argv);
}

int cli_main(const char *program, const struct cli_command *command, int argc, char **argv)
{
	struct option_list list = { 0 };
	int status = EXIT_SUCCESS;

	setlocale(LC_CTYPE, "");
	program_name = program;
	hold_closed_streams();
	command_name = command->name;
	list_options(&list, command);
	if (command->filter_args)
		argc = command->filter_args(argc, argv);
	parse_options(&list, argc, argv);
	if (want_help)
		print_help(command, &list);
	else if (want_version)
		print_version();
	else if (optind < argc && !command->operands)
		cli_die_usage("unexpected argument '%s'", argv[optind]);
	else
		status = run(command, argc - optind, argv + optind);
	return finish(status);
}

static void print_commands(const char *purpose, const struct cli_command *const *commands)
{
	printf("Usage:\n %s COMMAND [options]\n\n%s\n\nCommands:\n", program_name, purpose);
	for (; *commands; commands++)
		printf(" %-11s %s\n", (*commands)->name, (*commands)->purpose);
	printf("\nFor more details see '%s COMMAND --help' and %s(1).\n", program_name,
	       program_name);
}

int cli_option_length(const struct cli_command *command, const char *word)
{
	struct option_list list = { 0 };

	list_options(&list, command);
	for (size_t i = 0; kmapx_starts_with(word, "--") && i < list.count; i++) {
		const char *end = word + 2;

		if (!kmapx_starts_with(end, list.at[i]->name))
			continue;
		end += strlen(list.at[i]->name);
		if (*end == '=' || !*end)
			return list.at[i]->argument && !*end ? 2 : 1;
	}
	return 0;
}

/* The common options may come before the command's name as well as after it. */
int cli_dispatch(const char *program, const char *purpose,
		 const struct cli_command *const *commands, int argc, char **argv)
{
	const char *word;
	int at = 1;

	program_name = program;
	while (at + 1 < argc && cli_option_length(NULL, argv[at]))
		at += cli_option_length(NULL, argv[at]);
	if (at >= argc)
		cli_die_usage("a command is needed");
	word = argv[at];
	for (size_t i = 0; commands[i]; i++) {
		if (strcmp(word, commands[i]->name) == 0) {
			memmove((void *)(argv + 2), (void *)(argv + 1),
				(size_t)(at - 1) * sizeof(*argv));
			argv[1] = argv[0];
			return cli_main(program, commands[i], argc - 1, argv + 1);
		}
	}
	if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0)
		print_commands(purpose, commands);
	else if (strcmp(word, "-V") == 0 || strcmp(word, "--version") == 0)
		print_version();
	else
		cli_die_usage("unknown command '%s'", word);
	return finish(EXIT_SUCCESS);
}
