/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command shares: its command line (cli.c) and its messages (message.c). */
#ifndef KMAPX_CLI_H
#define KMAPX_CLI_H

#include <stdarg.h>
#include <stdbool.h>

#include "alloc/alloc.h"
#include "model/snapshot.h"

#define CLI_EXIT_USAGE 2

/* A row of the table that serves both the parser and --help. An empty row ends the table. */
struct cli_option {
	const char *name;
	/* The short form, or 0. */
	char letter;
	/* The argument's name in --help, or NULL. An option of a "LIST" may be repeated. */
	const char *argument;
	const char *help;
	/* An option without an argument sets @flag. Any other stores its argument in @value. */
	bool *flag;
	const char **value;
};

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
	/* If set, first takes another program's arguments out, and returns the new argc. */
	int (*filter_args)(int argc, char **argv);
	/* Gets the operands, and returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* The options that every command takes, which say where the tables come from. */
extern struct cli_source {
	const char *from, *boot, *arch, *vmlinux;
	bool debuginfod, no_refine;
	/* Only the commands that list CLI_OFFSET take this one. */
	const char *offset;
} cli_source;

#define CLI_OFFSET                                        \
	CLI_VALUE("offset", 0, "HEX", &cli_source.offset, \
		  "add this KASLR offset to a kernel image's addresses")

/* Parses the command line, runs @command, and returns the exit status. */
int cli_main(const char *program, const struct cli_command *command, int argc, char **argv);
/* Calls cli_main() for the subcommand that the command line names. NULL ends @commands. */
int cli_dispatch(const char *program, const char *purpose,
		 const struct cli_command *const *commands, int argc, char **argv);
/* Prints a message and a pointer to --help, and exits with CLI_EXIT_USAGE. */
void cli_die_usage(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/*
 * Returns how many words of the command line the long option @word takes up, or 0 if @command has
 * no such option. A NULL @command has only the common options.
 */
int cli_option_length(const struct cli_command *command, const char *word);
/* Returns the words between commas, ended by NULL, in one block to free(). NULL gives NULL. */
char **cli_split_list(const char *list);

/* The program's name, which starts each message. */
extern const char *cli_program;

/* Print a line on standard error, with any unprintable character escaped. */
void cli_vwarn(const char *format, va_list args) __attribute__((format(printf, 1, 0)));
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cli_die(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
/* Returns what cli_warn() would print for @message, to free(). */
char *cli_warning_text(const char *message);

/* Returns what the user can do about @error, or NULL. */
const char *cli_advice(const struct kmapx_error *error);
/* Prints @error and the advice for it. */
void cli_report(const struct kmapx_error *error);
/* Calls cli_report(), and exits. */
void cli_fail(const struct kmapx_error *error) __attribute__((noreturn));
/* Prints "no @what" and the @reason, and exits if @is_essential. Ignores a NULL @reason. */
void cli_report_missing(const struct kmapx_error *reason, const char *what, bool is_essential);

/* Starts a line that shows how far the long work @what has come, if on a terminal. */
void progress_begin(const char *what);
/* Updates that line, and erases it when @done reaches @total. */
void progress_show(uint64_t done, uint64_t total);

#endif
