/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command shares: options, help, errors and the exit status. */
#ifndef KMAPX_CLI_H
#define KMAPX_CLI_H

#include <stdbool.h>

#include "model/snapshot.h"

#define CLI_EXIT_USAGE 2

/* One table serves both the parser and --help. It ends with an empty entry. */
struct cli_option {
	const char *name;
	char letter;
	/* The name of its argument, which goes to @value; without one, @flag is set. */
	const char *argument;
	const char *help;
	bool *flag;
	const char **value;
};

/* The rows of such a table. @letter may be 0. */
#define CLI_FLAG(name_, letter_, flag_, help_) \
	{ .name = (name_), .letter = (letter_), .flag = (flag_), .help = (help_) }
#define CLI_VALUE(name_, letter_, argument_, value_, help_) \
	{ .name = (name_),                                  \
	  .letter = (letter_),                              \
	  .argument = (argument_),                          \
	  .value = (value_),                                \
	  .help = (help_) }

struct cli_command {
	/* NULL for a program with no subcommands. */
	const char *name;
	/* What follows the options; NULL if nothing may. */
	const char *operands;
	const char *purpose;
	const struct cli_option *options;
	/* More options, which other commands take too. */
	const struct cli_option *shared_options;
	/* If set, it first takes out another program's words, and returns the new argc. */
	int (*filter_args)(int argc, char **argv);
	int (*run)(int argc, char **argv);
};

/* Filled in by the options that every command takes. */
extern struct cli_source {
	const char *from, *boot, *arch, *vmlinux;
	bool debuginfod, no_refine;
} cli_source;

int cli_main(const char *program, const struct cli_command *command, int argc, char **argv);
int cli_dispatch(const char *program, const char *purpose,
		 const struct cli_command *const *commands, int argc, char **argv);

/* How many words a long option takes up: 0 if it is not @command's. That may be NULL. */
int cli_option_length(const struct cli_command *command, const char *word);

/* What cli_warn() would print for @message, to free(). */
char *cli_warning_text(const char *message);
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cli_die(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
void cli_die_usage(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
/* What the user can do about it, or NULL. */
const char *cli_advice(const struct kmapx_error *error);
void cli_report(const struct kmapx_error *error);
void cli_fail(const struct kmapx_error *error) __attribute__((noreturn));
/* Says "no @what" and why, unless @lack is NULL. Exits if the command can't do without. */
void cli_report_missing(const struct kmapx_error *lack, const char *what, bool is_essential);
void *cli_need(void *allocated);

/* The words between commas, ended by NULL, in one block to free(). NULL gives NULL. */
char **cli_split_list(const char *list);

/* Shows on a terminal how far the long work @what has come. */
void progress_begin(const char *what);
/* The line goes away when @done reaches @total. */
void progress_show(uint64_t done, uint64_t total);

#endif
