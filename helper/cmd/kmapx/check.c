// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx check" chooses what to look at, and prints the findings. */
#include <elf.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "check.h"
#include "commands.h"
#include "output.h"
#include "source.h"
#include "style.h"
#include "target/dump.h"
#include "util/stream.h"

struct said {
	enum finding finding;
	const char *subject;
	char *text;
};

static bool json;
static int status = EXIT_SUCCESS;
/* JSON waits here, so that a failure leaves no half of a document. */
static KMAPX_ARRAY(struct said) findings;
static const char *const words[] = { "ok", "note", "problem" };

void check_say(enum finding finding, const char *subject, const char *format, ...)
{
	static const char *const colors[] = { STYLE_GOOD, STYLE_GUESS, STYLE_BAD };
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (finding == FINDING_PROBLEM)
		status = EXIT_FAILURE;
	if (json) {
		if (kmapx_array_push(&findings,
				     ((struct said){ finding, subject, cli_need(strdup(text)) })))
			cli_die("out of memory");
		return;
	}
	style_print(colors[finding], words[finding]);
	printf("%*s%-13s ", (int)(sizeof("problem") - strlen(words[finding])), "", subject);
	kmapx_name_print(stdout, text, KMAPX_ESCAPE_UNPRINTABLE);
	putchar('\n');
}

static void print_json(void)
{
	printf("{\"ok\":%s,\"findings\":[", status ? "false" : "true");
	for (size_t i = 0; i < findings.count; i++) {
		printf("%s\n{\"level\":\"%s\",\"subject\":\"%s\",\"message\":", i ? "," : "",
		       words[findings.at[i].finding], findings.at[i].subject);
		json_print_name(findings.at[i].text, 0);
		putchar('}');
		free(findings.at[i].text);
	}
	puts("\n]}");
	free(findings.at);
}

static void check_saved(void)
{
	struct kmapx_snapshot *snap =
		source_load((struct kmapx_request){ .needs = KMAPX_ALL_TABLES });

	check_say(FINDING_OK, "snapshot", "%s %s: %zu modules, %zu regions, %zu symbols",
		  snap->origin, snap->is_counted ? "is whole" : "can be read", snap->modules.count,
		  snap->regions.count, snap->nr_symbols);
	if (!snap->is_counted)
		check_say(FINDING_NOTE, "snapshot",
			  "it has no count of its rows, so some may be missing unnoticed");
	kmapx_snapshot_unref(snap);
}

/* A file that can't be looked into counts as a recording, whose check says what is wrong. */
static enum kmapx_file_type type_of(const char *path)
{
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	enum kmapx_file_type type;
	struct stat file;

	/* Looking into a pipe would take its first bytes away. */
	if (stat(path, &file) || !S_ISREG(file.st_mode) ||
	    kmapx_stream_open(&stream, path, KMAPX_COMPRESSED, &ignored))
		return KMAPX_FILE_PERF_DATA;
	type = stream.type;
	if (type == KMAPX_FILE_DUMP && stream.is_compressed)
		cli_die("%s is a dump that was compressed as a whole: unpack it first", path);
	kmapx_stream_close(&stream);
	return type;
}

static void check_file(const char *path)
{
	enum kmapx_file_type type = type_of(path);

	if (type == KMAPX_FILE_DUMP)
		check_dump(path);
	else if (type == KMAPX_FILE_ELF)
		check_elf(path);
	else
		check_recording(path);
}

static int run(int argc, char **argv)
{
	output_refuse_sources(NULL);
	for (int i = 0; i < argc; i++)
		output_refuse_input(argv[i]);
	for (int i = 0; i < argc; i++)
		check_file(argv[i]);
	if (!argc && cli_source.from)
		check_saved();
	else if (!argc)
		check_machine();
	if (json)
		print_json();
	return status;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print JSON", &json, NULL },
	{ 0 },
};

const struct cli_command command_check = {
	.name = "check",
	.operands = "[vmlinux.syms | perf.data | vmcore]...",
	.purpose = "Say what this machine lacks, or whether a file still fits it.",
	.options = options,
	.run = run,
};
