// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx lookup" tells names from addresses, and answers each in turn. */
#include "answer.h"
#include "commands.h"
#include "filter.h"
#include "log/oops_frame.h"
#include "log/stamp.h"
#include "model/copy.h"
#include "model/loads.h"
#include "output.h"
#include "query.h"
#include "source.h"
#include "style.h"

#define BLANKS " \t\r\n"
#define BATCH 32

static bool json, json_lines, members;
static const char *offset_text, *time_text;
static struct kmapx_source *source;
static struct kmapx_snapshot *snap;
/* The same with its history, once an address has needed that. */
static struct kmapx_snapshot *past;
/* NULL without --members. */
static struct kmapx_types *types;
static struct matches matches;
static uint64_t waiting[BATCH];
static size_t nr_waiting, nr_answers;
static int status = EXIT_SUCCESS;

/* @remaining is how many more answers its query has. */
static void give(const struct answer *answer, size_t remaining)
{
	if (json_lines) {
		answer_print_json(snap, answer);
		printf(",\"remaining\":%zu}\n", remaining);
	} else if (json) {
		fputs(nr_answers++ ? ",\n" : "\n", stdout);
		answer_print_json(snap, answer);
		putchar('}');
	} else {
		answer_print_text(snap, answer);
	}
	if (!answer->symbol.name)
		status = EXIT_FAILURE;
}

/* @query is the last one's: in JSON, which shows it, addresses don't wait. */
static void answer_addresses(const char *query)
{
	struct kmapx_symbol found[BATCH];

	kmapx_lookup_batch(snap, waiting, nr_waiting, found);
	for (size_t i = 0; i < nr_waiting; i++) {
		struct answer answer = {
			.query = query, .types = types, .address = waiting[i], .symbol = found[i]
		};

		if (!found[i].owner && !past)
			past = source ? source_with_history(snap) : kmapx_snapshot_ref(snap);
		if (!found[i].owner)
			answer.freed = kmapx_find_gone(past, waiting[i], &answer.gone);
		give(&answer, 0);
	}
	nr_waiting = 0;
}

static void catch_up(void)
{
	answer_addresses(NULL);
}

static bool look_up_name(const char *query)
{
	struct kmapx_symbol symbol = { 0 };
	struct kmapx_oops_frame frame;
	uint64_t offset = 0;
	size_t length;

	query_find(snap, query, &matches);
	length = matches.list.count ? 0 : kmapx_oops_frame_parse(query, &frame);
	while (length && !query[length] && kmapx_oops_frame_next(&frame, snap, &symbol)) {
		offset = frame.offset;
		if (kmapx_array_push(&matches.list, symbol))
			cli_die("out of memory");
	}
	for (size_t i = 0; i < matches.list.count; i++) {
		struct answer answer = { .query = query,
					 .types = types,
					 .address = matches.list.at[i].address + offset,
					 .symbol = matches.list.at[i],
					 .is_by_name = true };

		if (length && !kmapx_oops_frame_is_within(&frame, &answer.symbol))
			answer.symbol = (struct kmapx_symbol){ 0 };
		catch_up();
		give(&answer, matches.list.count - i - 1);
	}
	return matches.list.count;
}

static void refuse(const char *query)
{
	bool is_number = kmapx_has_hex_prefix(query);

	status = EXIT_FAILURE;
	catch_up();
	if (json_lines) {
		fputs("{\"query\":", stdout);
		json_print_name(query, 0);
		printf(",\"error\":\"%s\",\"remaining\":0}\n",
		       is_number ? "not an address" : "no symbol matches");
	} else {
		fflush(stdout);
		cli_warn(is_number ? "'%s' is not an address" : "no symbol matches '%s'", query);
	}
}

static void look_up(const char *query)
{
	uint64_t *address;

	if (!kmapx_has_hex_prefix(query) && look_up_name(query))
		return;
	address = &waiting[nr_waiting];
	if (!kmapx_parse_hex(query, address) && !kmapx_parse_decimal(query, address))
		refuse(query);
	else if (++nr_waiting == BATCH || json || json_lines)
		answer_addresses(query);
}

/* A line has any number of queries. A frame's " [module]" belongs to it. */
static void look_up_line(char *line, size_t size)
{
	struct kmapx_oops_frame frame;

	if (kmapx_starts_with(line, "\xef\xbb\xbf"))
		line += 3;
	while (*(line += strspn(line, BLANKS))) {
		size_t length = kmapx_has_hex_prefix(line) ? 0 :
							     kmapx_oops_frame_parse(line, &frame);
		char *end = line + length + strcspn(line + length, BLANKS);
		bool is_last = !*end;

		*end = '\0';
		look_up(line);
		line = end + !is_last;
	}
}

static void refuse_giant(char *part, size_t size)
{
	cli_die("standard input has a word of over a megabyte: '%.40s...'", part);
}

static void add_types(void)
{
	struct kmapx_error error;

	if (!members)
		return;
	types = source_read_types(snap, &error);
	if (!types) {
		kmapx_error_prefix(&error, "no types for --members");
		cli_fail(&error);
	}
}

static void refresh(void)
{
	if (!source || !source_refresh(source, &snap))
		return;
	kmapx_types_destroy(types);
	add_types();
	if (past && past->kernel.generation != snap->kernel.generation) {
		kmapx_snapshot_unref(past);
		past = NULL;
	}
}

/* What is answered for is no longer the running kernel, so there is nothing to refresh. */
static void leave_source(struct kmapx_snapshot *other)
{
	kmapx_snapshot_unref(snap);
	snap = other;
	kmapx_close(source);
	source = NULL;
}

static void move_to_time(const struct kmapx_stamp *stamp)
{
	struct kmapx_snapshot *now = source_with_history(snap), *then;
	bool is_date = kmapx_stamp_is_date(stamp);
	struct kmapx_error error;
	int got = kmapx_snapshot_at(now, is_date ? KMAPX_CLOCK_REALTIME : KMAPX_CLOCK_LOG,
				    is_date ? kmapx_stamp_wall(stamp, now->history) : stamp->ns,
				    &then, &error);

	if (got < 0)
		cli_fail(&error);
	if (got)
		cli_warn(
			"modules may have come or gone unseen around that time: the history runs from %.6f to %.6f, less any events that it has lost",
			(double)now->history->since.local_ns / KMAPX_SECOND_NS,
			(double)now->history->until.local_ns / KMAPX_SECOND_NS);
	kmapx_snapshot_unref(now);
	leave_source(then);
}

static void move_to_other_boot(uint64_t offset)
{
	struct kmapx_snapshot *moved;
	struct kmapx_error error;

	if (kmapx_module_at(snap, 0))
		cli_warn("modules move by themselves, so with --offset only the core is named");
	if (kmapx_snapshot_move(snap, offset, &moved, &error))
		cli_fail(&error);
	leave_source(moved);
}

static int run(int argc, char **argv)
{
	static const struct filter filter = { .handle = look_up_line,
					      .handle_giant = refuse_giant,
					      .refresh = refresh,
					      .catch_up = catch_up };
	uint64_t offset = query_offset(offset_text);
	struct kmapx_stamp stamp = { 0 };

	if (time_text && !kmapx_stamp_parse(time_text, &stamp))
		cli_die_usage(
			"--at takes the log's seconds, such as 12.5, or a date such as '2026-03-01 14:30:00', not '%s'",
			time_text);
	if (!argc && cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage("standard input can't hold both the snapshot and the questions");
	if (json && json_lines)
		cli_die_usage("--json and --json-lines exclude each other");
	output_refuse_input(argc ? NULL : "-");
	style_has_color();
	if (json_lines)
		setvbuf(stdout, NULL, _IOLBF, 0);
	source = source_open(argc || offset || time_text ? KMAPX_NO_WATCH : 0, &snap);
	if (time_text)
		move_to_time(&stamp);
	if (offset)
		move_to_other_boot(offset);
	add_types();
	if (json)
		fputs("{\"answers\":[", stdout);
	for (int i = 0; i < argc; i++)
		look_up(argv[i]);
	if (!argc)
		filter_lines("-", &filter);
	catch_up();
	if (json)
		puts("\n]}");
	free(matches.list.at);
	kmapx_close(source);
	kmapx_types_destroy(types);
	kmapx_snapshot_unref(past);
	kmapx_snapshot_unref(snap);
	return status;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print JSON", &json, NULL },
	{ "json-lines", 0, NULL, "print a JSON object a line, each at once", &json_lines, NULL },
	{ "members", 0, NULL, "name the member of a variable that is at each address", &members,
	  NULL },
	{ "at", 0, "TIME", "answer as of that timestamp of the log, or that date", NULL,
	  &time_text },
	{ "offset", 0, "HEX", "answer for a boot whose kernel lay this much higher", NULL,
	  &offset_text },
	{ 0 },
};

const struct cli_command command_lookup = {
	.name = "lookup",
	.operands = "[ADDRESS | [MODULE:]NAME | GLOB]...",
	.purpose = "Name addresses and find names; with none, read them from stdin.",
	.options = options,
	.shared_options = style_options,
	.run = run,
};
