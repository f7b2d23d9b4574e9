// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the options of "kmapx-perf record" from those that are meant for perf. */
#include <strings.h>

#include "perfargs.h"

/* perf record's letters whose value may be the next word, and those whose value can't. */
#define LETTERS_WITH_VALUE "CcDeFGjkmoprtu"
#define LETTERS_WITH_ATTACHED_VALUE "ISz"

static void pass(struct perf_arguments *perf, const char *word)
{
	if (kmapx_array_push(&perf->words, word))
		cli_die("out of memory");
}

/*
 * Whether perf would take @word for the option @name. It takes any start of one that is no other's,
 * and @shortest is that start. What slips through is found out from what perf has written.
 */
static bool is_long(const char *word, const char *shortest, const char *name)
{
	return kmapx_starts_with(word, shortest) && strncmp(word, name, strcspn(word, "=")) == 0;
}

static void refuse_other_files(const char *word)
{
	static const char *const names[][2] = {
		{ "--th", "--threads" },
		{ "--kc", "--kcore" },
		{ "--switch-o", "--switch-output" },
		{ "--switch-o", "--switch-output-event" },
		{ "--timestamp-f", "--timestamp-filename" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_long(word, names[i][0], names[i][1]))
			cli_die_usage(
				"perf's %s doesn't leave one file to rewrite, and can't be used",
				names[i][1]);
}

/* @value is NULL if there is none. */
static void note_letter(struct perf_arguments *perf, char letter, const char *value)
{
	if (letter == 'k')
		perf->clock = value;
	else if (letter == 'T')
		perf->lacks_times = false;
	else if (letter == 'q')
		perf->is_quiet = true;
	else if (letter == 'e' && value && (strstr(value, "/time=0") || strstr(value, ",time=0")))
		perf->has_untimed_event = true;
}

static void note_long(struct perf_arguments *perf, const char *word, const char *value)
{
	if (is_long(word, "--clo", "--clockid"))
		note_letter(perf, 'k', value);
	else if (is_long(word, "--no-clo", "--no-clockid"))
		note_letter(perf, 'k', NULL);
	else if (is_long(word, "--ev", "--event"))
		note_letter(perf, 'e', value);
	else if (is_long(word, "--q", "--quiet"))
		note_letter(perf, 'q', NULL);
	else if (strcmp(word, "--timestamp") == 0 || strcmp(word, "--no-timestamp") == 0)
		perf->lacks_times = word[2] == 'n';
	else if (is_long(word, "--dr", "--dry-run") || is_long(word, "--list-", "--list-opts"))
		perf->is_dry_run = true;
}

void perf_arguments_need_times(const struct perf_arguments *perf)
{
	const char *clock = perf->clock;

	if (perf->lacks_times || perf->has_untimed_event)
		cli_die_usage(
			"loads and unloads can't be placed among samples without times: leave out %s",
			perf->lacks_times ? "--no-timestamp" : "time=0");
	if (clock && strncasecmp(clock, "CLOCK_", strlen("CLOCK_")) == 0)
		clock += strlen("CLOCK_");
	if (clock && strcasecmp(clock, "mono") != 0 && strcasecmp(clock, "monotonic") != 0 &&
	    strcmp(clock, "1") != 0)
		cli_die_usage(
			"loads and unloads have no times on the clock '%s': use perf's default clock, or -k mono",
			perf->clock);
}

static int take_output(struct perf_arguments *perf, const char *attached, const char *next)
{
	if (!attached && !next)
		cli_die_usage("option '-o' needs an argument");
	perf->output = attached ? attached : next;
	return attached ? 1 : 2;
}

/* Each of these returns how many words it has used. */
static int take_long(struct perf_arguments *perf, char **words)
{
	const char *value = strchr(words[0], '=');

	refuse_other_files(words[0]);
	note_long(perf, words[0], value ? value + 1 : words[1]);
	if (is_long(words[0], "--ou", "--output"))
		return take_output(perf, value ? value + 1 : NULL, words[1]);
	pass(perf, words[0]);
	/* Only perf knows whether the next word is its value, so go on looking after it. */
	if (value || !words[1] || words[1][0] == '-')
		return 1;
	pass(perf, words[1]);
	perf->unsure = words[1];
	return 2;
}

static int take_letters(struct perf_arguments *perf, char **words)
{
	char *letter = words[0] + 1 +
		       strcspn(words[0] + 1, LETTERS_WITH_VALUE LETTERS_WITH_ATTACHED_VALUE);

	for (const char *flag = words[0] + 1; flag <= letter && *flag; flag++)
		note_letter(perf, *flag, flag[1] ? flag + 1 : words[1]);
	if (*letter == 'o') {
		*letter = '\0';
		if (words[0][1])
			pass(perf, words[0]);
		return take_output(perf, letter[1] ? letter + 1 : NULL, words[1]);
	}
	pass(perf, words[0]);
	if (!*letter || letter[1] || !strchr(LETTERS_WITH_VALUE, *letter) || !words[1])
		return 1;
	pass(perf, words[1]);
	return 2;
}

int perf_arguments_take(struct perf_arguments *perf, const struct cli_command *command, int argc,
			char **argv)
{
	const char *contested = NULL;
	int at = 1, kept = 1;

	while (at < argc && argv[at][0] == '-' && argv[at][1] && strcmp(argv[at], "--") != 0) {
		int ours = is_long(argv[at], "--ou", "--output") ?
				   0 :
				   cli_option_length(command, argv[at]);
		const char *unsure = perf->unsure, *output = perf->output;

		if (strcmp(argv[at], "-h") == 0 || strcmp(argv[at], "-V") == 0)
			ours = 1;
		if (!ours)
			at += argv[at][1] == '-' ? take_long(perf, argv + at) :
						   take_letters(perf, argv + at);
		if (ours || perf->output != output)
			contested = unsure ? unsure : contested;
		for (; ours && at < argc; ours--)
			argv[kept++] = argv[at++];
	}
	if (contested && (at == argc || strcmp(argv[at], "--") != 0))
		cli_die_usage(
			"is '%s' the command to run? Put '--' before the command, or '=' before a value",
			contested);
	while (at < argc)
		pass(perf, argv[at++]);
	argv[kept] = NULL;
	return kept;
}
