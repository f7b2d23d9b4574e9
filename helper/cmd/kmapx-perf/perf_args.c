// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the options of "kmapx-perf record" from those that are meant for perf. */
#include <strings.h>

#include "commands.h"

/* perf record's letters whose value may be the next word, and those whose value can't. */
#define LETTERS_WITH_VALUE "CcDeFGjkmoprtu"
#define LETTERS_WITH_ATTACHED_VALUE "ISz"

/* perf takes any start of a long option that is no other's. @shortest is the first such start. */
static const struct {
	const char *shortest, *name;
} multi_file_options[] = {
	{ .shortest = "--th", .name = "--threads" },
	{ .shortest = "--kc", .name = "--kcore" },
	{ .shortest = "--switch-o", .name = "--switch-output" },
	{ .shortest = "--switch-o", .name = "--switch-output-event" },
	{ .shortest = "--timestamp-f", .name = "--timestamp-filename" },
};

/*
 * Whether perf would take @word for the option @name. What slips through is found out from what
 * perf has written.
 */
static bool is_long(const char *word, const char *shortest, const char *name)
{
	return kmapx_starts_with(word, shortest) && strncmp(word, name, strcspn(word, "=")) == 0;
}

/* @events may be NULL. */
static void note_events(struct perf_args *perf, const char *events)
{
	if (!events)
		return;
	if (strstr(events, "/time=0") || strstr(events, ",time=0"))
		perf->has_untimed_event = true;
	/* The kernel lets any event take the monotonic clock, but perf refuses -k with this PMU. */
	if (strstr(events, "intel_pt/"))
		perf->needs_own_clock = true;
}

/* @value is what the option's value would be if it takes one, or NULL. */
static void note_letter(struct perf_args *perf, char letter, const char *value)
{
	if (letter == 'k')
		perf->clock = value;
	else if (letter == 'e')
		note_events(perf, value);
	else if (letter == 'q')
		perf->is_quiet = true;
	else if (letter == 'T')
		perf->lacks_times = false;
}

static void note_no_clockid(struct perf_args *perf)
{
	perf->clock = NULL;
	perf->needs_own_clock = true;
}

/* @value is as for note_letter(). */
static void note_long(struct perf_args *perf, const char *word, const char *value)
{
	if (is_long(word, "--clo", "--clockid"))
		perf->clock = value;
	else if (is_long(word, "--no-clo", "--no-clockid"))
		note_no_clockid(perf);
	else if (is_long(word, "--ev", "--event"))
		note_events(perf, value);
	else if (is_long(word, "--q", "--quiet"))
		perf->is_quiet = true;
	else if (strcmp(word, "--timestamp") == 0)
		perf->lacks_times = false;
	else if (strcmp(word, "--no-timestamp") == 0)
		perf->lacks_times = true;
	else if (is_long(word, "--dr", "--dry-run") || is_long(word, "--list-", "--list-opts"))
		perf->is_dry_run = true;
}

/* The value of -o is @attached, or else the @next word. Returns how many words it has used. */
static int take_output(struct perf_args *perf, const char *attached, const char *next)
{
	if (!attached && !next)
		cli_die_usage("option '-o' needs an argument");
	perf->output = attached ? attached : next;
	return attached ? 1 : 2;
}

/* Takes the long option that @words start with. Returns how many words it has used. */
static int take_long(struct perf_args *perf, char **words)
{
	const char *equals = strchr(words[0], '=');
	const char *attached = equals ? equals + 1 : NULL;
	const char *next = words[1];

	for (size_t i = 0; i < ARRAY_SIZE(multi_file_options); i++)
		if (is_long(words[0], multi_file_options[i].shortest, multi_file_options[i].name))
			cli_die_usage(
				"perf's %s doesn't leave one file to rewrite, and can't be used",
				multi_file_options[i].name);
	if (is_long(words[0], "--ou", "--output"))
		return take_output(perf, attached, next);
	note_long(perf, words[0], attached ? attached : next);
	xarray_push(&perf->words, words[0]);
	if (attached || !next || next[0] == '-')
		return 1;

	/* Only perf knows whether the next word is a value, so the search goes on after it. */
	xarray_push(&perf->words, next);
	perf->ambiguous_word = next;
	return 2;
}

/* Takes a word of letters, such as "-agF99". Returns how many words it has used. */
static int take_letters(struct perf_args *perf, char **words)
{
	char *letters = words[0] + 1;
	const size_t nr_flags = strcspn(letters, LETTERS_WITH_VALUE LETTERS_WITH_ATTACHED_VALUE);
	/* The letter that takes the rest of the word as its value, if any does. */
	const char last = letters[nr_flags];
	const char *next = words[1];
	const char *attached = NULL;

	for (size_t i = 0; i < nr_flags; i++)
		note_letter(perf, letters[i], NULL);
	if (last && letters[nr_flags + 1])
		attached = &letters[nr_flags + 1];

	if (last == 'o') {
		/* perf gets only the flags before it. */
		letters[nr_flags] = '\0';
		if (nr_flags)
			xarray_push(&perf->words, words[0]);
		return take_output(perf, attached, next);
	}
	note_letter(perf, last, attached ? attached : next);
	xarray_push(&perf->words, words[0]);
	if (!last || attached || !next || !strchr(LETTERS_WITH_VALUE, last))
		return 1;
	xarray_push(&perf->words, next);
	return 2;
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

/* Returns how many words the option @word takes up if it is left for @command, and else 0. */
static int own_option_length(const struct cli_command *command, const char *word)
{
	if (strcmp(word, "-h") == 0 || strcmp(word, "-V") == 0)
		return 1;
	if (is_long(word, "--ou", "--output"))
		return 0;
	return cli_option_length(command, word);
}

int perf_args_take(struct perf_args *perf, const struct cli_command *command, int argc, char **argv)
{
	/*
	 * An ambiguous word after which we took an option. If that word is the command to run, the
	 * option was the command's: as in "--all-cpus gcc -o program".
	 */
	const char *contested = NULL;
	int nr_kept = 1;
	int next = 1;

	while (next < argc && is_option(argv[next])) {
		const int own_length = own_option_length(command, argv[next]);
		const char *ambiguous_word = perf->ambiguous_word;
		const char *output = perf->output;

		if (!own_length && argv[next][1] == '-')
			next += take_long(perf, argv + next);
		else if (!own_length)
			next += take_letters(perf, argv + next);
		for (int i = 0; i < own_length && next < argc; i++)
			argv[nr_kept++] = argv[next++];
		if (own_length || perf->output != output)
			contested = ambiguous_word;
	}
	if (contested && (next == argc || strcmp(argv[next], "--") != 0))
		cli_die_usage(
			"is '%s' the command to run? Put '--' before the command, or '=' before a value",
			contested);

	for (; next < argc; next++)
		xarray_push(&perf->words, argv[next]);
	argv[nr_kept] = NULL;
	return nr_kept;
}

/* perf knows a clock by its number, or by its name with or without "CLOCK_". */
static bool is_monotonic(const char *clock)
{
	if (strncasecmp(clock, "CLOCK_", strlen("CLOCK_")) == 0)
		clock += strlen("CLOCK_");
	return strcasecmp(clock, "mono") == 0 || strcasecmp(clock, "monotonic") == 0 ||
	       strcmp(clock, "1") == 0;
}

void perf_args_need_times(const struct perf_args *perf)
{
	if (perf->lacks_times || perf->has_untimed_event)
		cli_die_usage(
			"loads and unloads can't be placed among samples without times: leave out %s",
			perf->lacks_times ? "--no-timestamp" : "time=0");
	if (perf->clock && !is_monotonic(perf->clock))
		cli_die_usage(
			"loads and unloads have no times on the clock '%s': use perf's default clock, or -k mono",
			perf->clock);
}
