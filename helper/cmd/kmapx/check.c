// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx check" chooses what to look at, and prints the findings. */
#include "check.h"
#include "commands.h"
#include "output.h"
#include "style.h"

static const struct {
	const char *word, *color;
} levels[] = {
	[CHECK_OK] = { .word = "ok", .color = STYLE_GOOD },
	[CHECK_NOTE] = { .word = "note", .color = STYLE_GUESS },
	[CHECK_PROBLEM] = { .word = "problem", .color = STYLE_BAD },
};

struct finding {
	enum check_level level;
	const char *subject;
	char *text;
};

static bool json;
static bool has_problem;
/* With --json the findings wait here, so that a failure leaves no half of a document. */
static KMAPX_ARRAY(struct finding) findings;

void check_report(enum check_level level, const char *subject, const char *format, ...)
{
	char text[2048];
	struct finding finding = { .level = level, .subject = subject };
	int padding = (int)(strlen(levels[CHECK_PROBLEM].word) - strlen(levels[level].word));
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (level == CHECK_PROBLEM)
		has_problem = true;
	if (json) {
		finding.text = xstrdup(text);
		xarray_push(&findings, finding);
		return;
	}
	style_print(levels[level].color, levels[level].word);
	printf("%*s %-13s ", padding, "", subject);
	kmapx_name_print(stdout, text, KMAPX_ESCAPE_UNPRINTABLE);
	putchar('\n');
}

/* Prints the findings that have waited, and frees them. */
static void flush_json(void)
{
	const struct finding *finding;
	const char *separator = "";

	printf("{\"ok\":%s,\"findings\":[", has_problem ? "false" : "true");
	kmapx_array_for_each(finding, &findings) {
		printf("%s\n{\"level\":\"%s\",\"subject\":\"%s\",\"message\":", separator,
		       levels[finding->level].word, finding->subject);
		json_print_name(finding->text, 0);
		putchar('}');
		free(finding->text);
		separator = ",";
	}
	puts("\n]}");
	free(findings.at);
}

static int run(int argc, char **argv)
{
	output_refuse_sources(NULL);
	for (int i = 0; i < argc; i++)
		output_refuse_input(argv[i]);
	for (int i = 0; i < argc; i++)
		check_file(argv[i]);
	if (!argc && cli_source.from)
		check_saved_file();
	else if (!argc)
		check_machine();
	if (json)
		flush_json();
	return has_problem ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_FLAG("json", 'J', &json, "print JSON"),
	{ 0 },
};

const struct cli_command command_check = {
	.name = "check",
	.operands = "[vmlinux.syms | perf.data | vmcore]...",
	.purpose = "Say what this machine lacks, what a dump gives, or whether a file still fits.",
	.options = options,
	.run = run,
};
