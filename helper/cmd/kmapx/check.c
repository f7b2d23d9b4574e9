// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "check.h"
#include "commands.h"
#include "output.h"
#include "stream.h"
#include "style.h"

static int status = EXIT_SUCCESS;

void check_say(enum finding finding, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok     ", "note   ", "problem" };
	static const char *const colors[] = { STYLE_GOOD, STYLE_GUESS, STYLE_BAD };
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	style_print(colors[finding], words[finding]);
	printf(" %-13s ", subject);
	kmapx_name_print(stdout, text, KMAPX_ESCAPE_UNPRINTABLE);
	putchar('\n');
	if (finding == FINDING_PROBLEM)
		status = EXIT_FAILURE;
}

static void check_saved(void)
{
	struct kmapx_map *map = cli_load(KMAPX_ALL_TABLES);

	check_say(FINDING_OK, "snapshot", "%s %s: %zu modules, %zu regions, %zu symbols",
		  map->origin, map->is_counted ? "is whole" : "can be read", map->modules.count,
		  map->regions.count, map->symbols.count);
	if (!map->is_counted)
		check_say(FINDING_NOTE, "snapshot",
			  "it has no count of its rows, so some may be missing unnoticed");
	kmapx_map_destroy(map);
}

/* Looking into a pipe would take its first bytes away. */
static bool is_elf(const char *path)
{
	char start[SELFMAG] = "";
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) ||
	    kmapx_stream_open(&stream, path, KMAPX_COMPRESSED, &ignored))
		return false;
	kmapx_stream_read(&stream, start, sizeof(start), &ignored);
	kmapx_stream_close(&stream);
	return memcmp(start, ELFMAG, SELFMAG) == 0;
}

static int run(int argc, char **argv)
{
	output_refuse_sources(NULL);
	for (int i = 0; i < argc; i++)
		output_refuse_input(argv[i]);
	for (int i = 0; i < argc; i++) {
		if (is_elf(argv[i]))
			check_elf(argv[i]);
		else
			check_recording(argv[i]);
	}
	if (!argc && cli_source.from)
		check_saved();
	else if (!argc)
		check_machine();
	return status;
}

const struct cli_command command_check = {
	.name = "check",
	.operands = "[vmlinux.syms | perf.data]...",
	.purpose = "Say what this machine lacks, or whether a file still fits it.",
	.run = run,
};
