// SPDX-License-Identifier: GPL-2.0-or-later
/* What a command tells its user on standard error: warnings, errors, advice and progress. */
#include <unistd.h>

#include "cli.h"
#include "format/escape.h"
#include "kernel/watch.h"
#include "model/history.h"

#define MESSAGE_MAX 1024
#define PROGRESS_INTERVAL_NS (KMAPX_SECOND_NS / 4)
#define ERASE_LINE "\r\033[K"

const char *cli_program = "kmapx";

static struct {
	/* NULL unless standard error is a terminal. */
	const char *label;
	int64_t updated_ns;
	bool is_shown;
} progress;

/* A message may quote a file or the kernel, so it is escaped like any name. */
static void print_message(FILE *to, const char *message)
{
	fprintf(to, "%s: ", cli_program);
	kmapx_name_print(to, message, KMAPX_ESCAPE_UNPRINTABLE);
	fputc('\n', to);
}

void cli_vwarn(const char *format, va_list args)
{
	char message[MESSAGE_MAX];

	vsnprintf(message, sizeof(message), format, args);
	print_message(stderr, message);
}

void cli_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	cli_vwarn(format, args);
	va_end(args);
}

void cli_die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	cli_vwarn(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

char *cli_warning_text(const char *message)
{
	struct kmapx_bytes text = { 0 };
	FILE *stream = xcheck_pointer(kmapx_bytes_open(&text));

	print_message(stream, message);
	return xcheck_pointer(kmapx_bytes_close_text(stream, &text));
}

const char *cli_advice(const struct kmapx_error *error)
{
	static const char *const advice[] = {
		[KMAPX_CAUSE_NO_MODULE] =
			"Load the module with 'modprobe kmapx', or read a saved file with --from.",
		[KMAPX_CAUSE_NO_DEBUGFS] =
			"Run 'mount -t debugfs none /sys/kernel/debug', or load kmapx with procfs=1.",
		[KMAPX_CAUSE_NOT_ROOT] = "Run this as root, or read a saved file with --from.",
		[KMAPX_CAUSE_NO_CAP_SYSLOG] =
			"Run this as root, outside any container or user namespace.",
		[KMAPX_CAUSE_KPTR_RESTRICT] =
			"Run 'sysctl kernel.kptr_restrict=1' to let root see addresses.",
		[KMAPX_CAUSE_ZERO_ADDRESSES] =
			"Read the addresses as root, with sysctl kernel.kptr_restrict at 0 or 1.",
		[KMAPX_CAUSE_KERNEL_TOO_NEW] =
			"Upgrade kmapx: a later release may know this kernel.",
		[KMAPX_CAUSE_MODULE_TOO_OLD] =
			"Install this release's module, and run 'rmmod kmapx && modprobe kmapx'.",
		[KMAPX_CAUSE_MODULE_BUSY] =
			"Other processes hold too many of kmapx's files open: try again when they have closed some.",
		[KMAPX_CAUSE_MISSING_TABLE] =
			"The file may be cut short. 'kmapx save' or a copy of the module's 'snapshot' file has every table.",
		[KMAPX_CAUSE_MIXED_GENERATIONS] =
			"Use 'kmapx save' or the module's 'snapshot' file, whose tables are all of one instant.",
		[KMAPX_CAUSE_NO_BREAK_SPACE] =
			"The line has a no-break space, as from a web page: make it a plain one.",
		[KMAPX_CAUSE_NO_ARCH] = "Name the architecture with --arch.",
		[KMAPX_CAUSE_DEBUGINFOD] =
			"--debuginfod needs libdebuginfod, and a server in DEBUGINFOD_URLS.",
		[KMAPX_CAUSE_NO_HISTORY] =
			"The kmapx module keeps a history while it is loaded, and 'kmapx save' writes it out.",
	};

	return error->cause < ARRAY_SIZE(advice) ? advice[error->cause] : NULL;
}

void cli_report(const struct kmapx_error *error)
{
	const char *advice = cli_advice(error);

	print_message(stderr, error->message);
	if (advice)
		fprintf(stderr, "%s\n", advice);
}

void cli_fail(const struct kmapx_error *error)
{
	cli_report(error);
	exit(EXIT_FAILURE);
}

void cli_report_missing(const struct kmapx_error *reason, const char *what, bool is_essential)
{
	struct kmapx_error error;

	if (!reason)
		return;
	error = *reason;
	kmapx_error_prefix(&error, "no %s", what);
	if (is_essential)
		cli_fail(&error);
	cli_report(&error);
}

void progress_begin(const char *what)
{
	progress.label = isatty(STDERR_FILENO) ? what : NULL;
	progress.updated_ns = kmapx_clock_ns(CLOCK_MONOTONIC);
}

void progress_show(uint64_t done, uint64_t total)
{
	if (!progress.label)
		return;
	if (done >= total) {
		if (progress.is_shown)
			fputs(ERASE_LINE, stderr);
		progress.is_shown = false;
		return;
	}
	if (kmapx_clock_ns(CLOCK_MONOTONIC) - progress.updated_ns < (int64_t)PROGRESS_INTERVAL_NS)
		return;
	fprintf(stderr, "\r%s: %3.0f%%", progress.label, 100.0 * (double)done / (double)total);
	progress.updated_ns = kmapx_clock_ns(CLOCK_MONOTONIC);
	progress.is_shown = true;
}
