// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx lookup" tells names from addresses, and answers each in turn, as text or as JSON. */
#include <inttypes.h>

#include "commands.h"
#include "filter.h"
#include "frames.h"
#include "lines.h"
#include "log/log.h"
#include "model/copy.h"
#include "output.h"
#include "query.h"
#include "source.h"
#include "style.h"
#include "types/types.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Addresses are looked up this many at a time, which hides the wait for memory. */
#define BATCH_SIZE 32

struct answer {
	const char *query;
	uint64_t address;
	/* Without a name, the answer is "unknown". */
	struct kmapx_symbol symbol;
	/* The query was a name, whose aliases only JSON lists. */
	bool is_by_name;
	/* If a module has left the address: the event that freed it, and what was there. */
	const struct kmapx_event *freed;
	struct kmapx_symbol gone;
};

static bool json, json_lines, members;
static const char *offset_text, *time_text;

/* The kernel that the answers are about. */
static struct {
	/* NULL unless questions keep coming, and the snapshot is to be kept fresh for them. */
	struct kmapx_source *source;
	struct kmapx_snapshot *snap;
	struct kmapx_view view;
	struct frames frames;
	/* The snapshot with its history, once an address has needed that. */
	struct kmapx_snapshot *with_history;
	/* NULL without --members. */
	struct kmapx_types *types;
} kernel;

/* The addresses that wait for their answers. */
static struct {
	uint64_t addresses[BATCH_SIZE];
	size_t count;
} batch;

/* Each name reuses this memory. */
static struct matches matches;
static bool has_answered;
static int status = EXIT_SUCCESS;

/* Such as "init_task.comm[2]", to free(). NULL if there is none, or a bare name was asked for. */
static char *name_member(const struct answer *answer)
{
	const struct kmapx_symbol *symbol = &answer->symbol;
	uint64_t offset = answer->address - symbol->address;
	char *path, *name;

	if (!kernel.types || (answer->is_by_name && !offset))
		return NULL;
	path = kmapx_member_at(kernel.types, symbol, offset);
	if (!path)
		return NULL;
	name = xasprintf("%s%s", symbol->name, path);
	free(path);
	return name;
}

static void print_gone(const struct answer *answer)
{
	fputs(" (was ", stdout);
	if (answer->gone.name) {
		style_print_symbol(&answer->gone, answer->address);
		putchar(' ');
	}
	fputs("in ", stdout);
	style_print_owner(answer->gone.owner);
	if (answer->gone.name)
		lines_print(kernel.snap, &answer->gone, answer->address - answer->gone.address,
			    false);
	fputs(", ", stdout);
	style_print_end(answer->freed);
	putchar(')');
}

/* For an address that lies in an owner's memory, but in none of its symbols. */
static void print_surroundings(const struct answer *answer)
{
	struct kmapx_symbol before;

	fputs(kernel.snap->caps.has_exact_regions ? " (in " : " (perhaps in ", stdout);
	style_print_owner(answer->symbol.owner);
	if (kmapx_lookup_before(kernel.snap, answer->address, &before)) {
		printf(", 0x%" PRIx64 " after the start of ", answer->address - before.address);
		style_print_name(before.name);
	}
	putchar(')');
}

static void print_symbol(const struct answer *answer)
{
	const char *separator = " aliases=";
	struct kmapx_symbol alias = { 0 };
	char *member = name_member(answer);

	putchar_unlocked(' ');
	style_print_symbol(&answer->symbol, answer->address);
	putchar_unlocked(' ');
	style_print_owner(answer->symbol.owner);
	style_print_notes(&answer->symbol);
	while (!answer->is_by_name && kmapx_alias_next(&answer->symbol, answer->address, &alias)) {
		fputs_unlocked(separator, stdout);
		style_print_name(alias.name);
		separator = ",";
	}
	if (member) {
		fputs(" member=", stdout);
		style_print_name(member);
		free(member);
	}
	lines_print(kernel.snap, &answer->symbol, answer->address - answer->symbol.address, false);
}

static void print_text(const struct answer *answer)
{
	style_print_hex(answer->address, kernel.snap->kernel.bits / 4);
	if (answer->symbol.name) {
		print_symbol(answer);
	} else {
		style_print(STYLE_BAD, " unknown");
		if (answer->freed)
			print_gone(answer);
		if (answer->symbol.owner)
			print_surroundings(answer);
	}
	putchar_unlocked('\n');
}

static void print_json_owner(const struct kmapx_owner *owner)
{
	fputs("\"owner\":", stdout);
	if (owner)
		json_print_name(owner->name, kmapx_owner_escape(owner));
	else
		json_print_name(NULL, 0);
}

static void print_json_extent(const struct kmapx_symbol *symbol, uint64_t address)
{
	printf(",\"offset\":%" PRIu64 ",\"size\":%" PRIu64, address - symbol->address,
	       symbol->size);
	lines_print_json(kernel.snap, symbol, address - symbol->address);
}

static void print_json_gone(const struct answer *answer)
{
	const struct kmapx_event *event = answer->freed;

	fputs(",\"gone\":{", stdout);
	print_json_owner(answer->gone.owner);
	json_print_symbol_name(",\"name\":", answer->gone.name);
	if (answer->gone.name)
		print_json_extent(&answer->gone, answer->address);
	printf(",\"event\":\"%s\"", kmapx_event_types[event->type]);
	printf(",\"time_ns\":%" PRIu64 ",\"mono_ns\":%" PRIu64, event->time.local_ns,
	       event->time.mono_ns);
	printf(",\"is_time_exact\":%s}", kmapx_event_is_in_gap(event) ? "false" : "true");
}

static void print_json_symbol(const struct answer *answer)
{
	const struct kmapx_symbol *symbol = &answer->symbol;
	struct kmapx_symbol alias = { 0 };
	const char *separator = "";

	print_json_extent(symbol, answer->address);
	printf(",\"basis\":\"%s\",\"kind\":", symbol->basis);
	json_print_name(symbol->kind, 0);

	fputs(",\"aliases\":[", stdout);
	while (kmapx_alias_next(symbol, answer->address, &alias)) {
		json_print_symbol_name(separator, alias.name);
		separator = ",";
	}
	putchar(']');

	if (kernel.types) {
		char *member = name_member(answer);

		json_print_symbol_name(",\"member\":", member);
		free(member);
	}
}

/* Leaves the object open. */
static void print_json(const struct answer *answer)
{
	struct kmapx_symbol before = { 0 };

	fputs("{\"query\":", stdout);
	json_print_name(answer->query, 0);
	printf(",\"address\":\"0x%0*" PRIx64 "\",", (int)kernel.snap->kernel.bits / 4,
	       answer->address);
	print_json_owner(answer->symbol.owner);
	json_print_symbol_name(",\"name\":", answer->symbol.name);
	if (answer->symbol.name) {
		print_json_symbol(answer);
		return;
	}
	if (answer->symbol.owner)
		kmapx_lookup_before(kernel.snap, answer->address, &before);
	json_print_symbol_name(",\"nearest\":", before.name);
	if (answer->freed)
		print_json_gone(answer);
}

/* @remaining is how many more answers the query has. */
static void print_answer(const struct answer *answer, size_t remaining)
{
	if (json_lines) {
		print_json(answer);
		printf(",\"remaining\":%zu}\n", remaining);
	} else if (json) {
		fputs(has_answered ? ",\n" : "\n", stdout);
		print_json(answer);
		putchar('}');
	} else {
		print_text(answer);
	}
	has_answered = true;
	if (!answer->symbol.name)
		status = EXIT_FAILURE;
}

static const struct kmapx_snapshot *load_history(void)
{
	if (!kernel.with_history)
		kernel.with_history = source_with_history(kernel.snap);
	return kernel.with_history;
}

/* Only JSON shows the @query, and for JSON a batch has just one address. */
static void answer_batch(const char *query)
{
	struct kmapx_symbol found[BATCH_SIZE];

	kmapx_lookup_batch(kernel.snap, batch.addresses, batch.count, found);
	for (size_t i = 0; i < batch.count; i++) {
		struct answer answer = {
			.query = query,
			.address = batch.addresses[i],
			.symbol = found[i],
		};

		if (!answer.symbol.owner)
			answer.freed = kmapx_find_gone(load_history(), answer.address,
						       &answer.gone);
		print_answer(&answer, 0);
	}
	batch.count = 0;
}

/* Answers come in the order of the questions, so this goes before any other output. */
static void flush_batch(void)
{
	answer_batch(NULL);
}

/* Fills in the matches for a name or a frame. Returns the offset into them that @query means. */
static uint64_t find_matches(const char *query)
{
	uint64_t offset = 0;

	/*
	 * A frame comes first: its "[module]" would make it a glob, which is tried on every name.
	 */
	if (!frames_find(&kernel.frames, query, &matches, &offset))
		query_find_in(&kernel.view, query, &matches);
	return offset;
}

/* Returns whether @query is a name or a frame that some symbol fits. */
static bool answer_by_name(const char *query)
{
	uint64_t offset = find_matches(query);

	if (!matches.list.count)
		return false;
	flush_batch();
	for (size_t i = 0; i < matches.list.count; i++) {
		struct kmapx_symbol match = matches.list.at[i];
		uint64_t in_match = offset;
		struct answer answer = {
			.query = query,
			.address = match.address + offset,
			.is_by_name = true,
		};

		frames_leave_label(&match, &in_match);
		/* A return address may be just past the function's end. */
		if (in_match <= match.size)
			answer.symbol = match;
		print_answer(&answer, matches.list.count - i - 1);
	}
	return true;
}

static void refuse(const char *query)
{
	bool is_number = kmapx_has_hex_prefix(query);

	status = EXIT_FAILURE;
	flush_batch();
	if (json_lines) {
		fputs("{\"query\":", stdout);
		json_print_name(query, 0);
		printf(",\"error\":\"%s\",\"remaining\":0}\n",
		       is_number ? "not an address" : "no symbol matches");
		return;
	}
	fflush(stdout);
	if (is_number)
		cli_warn("'%s' is not an address", query);
	else
		cli_warn("no symbol matches '%s'", query);
}

static void look_up(const char *query)
{
	uint64_t address;

	/* Without "0x", a word such as "add" is a symbol's name before it is a number. */
	if (!kmapx_has_hex_prefix(query) && answer_by_name(query))
		return;
	if (!kmapx_parse_hex(query, &address) && !kmapx_parse_decimal(query, &address)) {
		refuse(query);
		return;
	}
	batch.addresses[batch.count++] = address;
	if (batch.count == BATCH_SIZE || json || json_lines)
		answer_batch(query);
}

/* A query ends at a blank, but not at one within a frame or a demangled name. */
static size_t query_length(const char *query)
{
	size_t length = 0;

	if (!kmapx_has_hex_prefix(query))
		length = frames_length(query);
	return length + strcspn(query + length, BLANKS);
}

/* A line has any number of queries. */
static void look_up_line(char *line, size_t size)
{
	if (kmapx_starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	line += strspn(line, BLANKS);
	while (*line) {
		char *query = line;
		char *end = query + query_length(query);

		line = end + strspn(end, BLANKS);
		*end = '\0';
		look_up(query);
	}
}

static void refuse_long_word(char *part, size_t size)
{
	cli_die("standard input has a word of over a megabyte: '%.40s...'", part);
}

/* Makes the view and reads the types, which both go with one snapshot. */
static void prepare_snapshot(void)
{
	struct kmapx_error error;

	kmapx_view_init(&kernel.view, KMAPX_VIEW_SNAPSHOT, kernel.snap);
	kernel.frames.view = &kernel.view;
	if (!members)
		return;
	kernel.types = source_read_types(kernel.snap, &error);
	if (!kernel.types) {
		kmapx_error_prefix(&error, "no types for --members");
		cli_fail(&error);
	}
}

static void refresh(void)
{
	struct kmapx_snapshot *with_history = kernel.with_history;

	if (!kernel.source || !source_refresh(kernel.source, &kernel.snap))
		return;
	kmapx_types_destroy(kernel.types);
	frames_deinit(&kernel.frames);
	kmapx_view_deinit(&kernel.view);
	prepare_snapshot();
	if (with_history && with_history->kernel.generation != kernel.snap->kernel.generation) {
		kmapx_snapshot_unref(with_history);
		kernel.with_history = NULL;
	}
}

/* Answers from @other, which is not the kernel as it is now, and so needs no later history. */
static void replace_snapshot(struct kmapx_snapshot *other)
{
	kmapx_snapshot_unref(kernel.snap);
	kernel.snap = other;
	kmapx_snapshot_unref(kernel.with_history);
	kernel.with_history = kmapx_snapshot_ref(other);
}

static void move_to_time(const struct kmapx_stamp *stamp)
{
	struct kmapx_snapshot *now = source_with_history(kernel.snap);
	enum kmapx_clock clock = KMAPX_CLOCK_LOG;
	struct kmapx_snapshot *then;
	struct kmapx_error error;
	uint64_t ns = stamp->ns;
	int result;

	if (kmapx_stamp_is_date(stamp)) {
		clock = KMAPX_CLOCK_REALTIME;
		ns = kmapx_stamp_wall(stamp, now->history);
	}
	result = kmapx_snapshot_at(now, clock, ns, &then, &error);
	if (result < 0)
		cli_fail(&error);
	if (result > 0)
		cli_warn(
			"modules may have come or gone unseen around that time: the history runs from %.6f to %.6f, less any events that it has lost",
			(double)now->history->since.local_ns / KMAPX_SECOND_NS,
			(double)now->history->until.local_ns / KMAPX_SECOND_NS);
	kmapx_snapshot_unref(now);
	replace_snapshot(then);
}

static void move_to_other_boot(uint64_t offset)
{
	struct kmapx_snapshot *moved;
	struct kmapx_error error;

	if (kernel.snap->modules.count)
		cli_warn("with --offset only the core is named, since modules don't move with it");
	if (kmapx_snapshot_move(kernel.snap, offset, &moved, &error))
		cli_fail(&error);
	replace_snapshot(moved);
}

static void answer_all(int argc, char **argv)
{
	static const struct filter filter = {
		.handle = look_up_line,
		.handle_long_word = refuse_long_word,
		.refresh = refresh,
		.flush = flush_batch,
	};

	if (json)
		fputs("{\"answers\":[", stdout);
	if (!argc)
		filter_lines("-", &filter);
	for (int i = 0; i < argc; i++)
		look_up(argv[i]);
	flush_batch();
	if (json)
		puts("\n]}");
}

static int run(int argc, char **argv)
{
	uint64_t offset = source_parse_offset(offset_text);
	bool is_about_now = !offset && !time_text;
	const struct kmapx_request request = {
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
		.only_searches = is_about_now && !members && !lines_wanted,
	};
	struct kmapx_stamp stamp = { 0 };

	if (time_text && !kmapx_stamp_parse(time_text, &stamp))
		cli_die_usage(
			"--at takes the log's seconds, such as 12.5, or a date such as '2026-03-01 14:30:00', not '%s'",
			time_text);
	if (!argc && cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage(
			"standard input can't hold both the input of --from and the addresses or names to look up");
	if (json && json_lines)
		cli_die_usage("--json and --json-lines exclude each other");
	output_refuse_input(argc ? NULL : "-");
	/* This refuses a bad --color before anything is printed. */
	style_has_color();
	if (json_lines)
		setvbuf(stdout, NULL, _IOLBF, 0);

	if (is_about_now && !argc)
		kernel.source = source_open(0, &kernel.snap);
	else
		kernel.snap = source_load(request);
	lines_open(kernel.snap);
	if (time_text)
		move_to_time(&stamp);
	if (offset)
		move_to_other_boot(offset);
	prepare_snapshot();
	answer_all(argc, argv);

	lines_close();
	free(matches.list.at);
	kmapx_types_destroy(kernel.types);
	frames_deinit(&kernel.frames);
	kmapx_view_deinit(&kernel.view);
	kmapx_close(kernel.source);
	kmapx_snapshot_unref(kernel.with_history);
	kmapx_snapshot_unref(kernel.snap);
	return status;
}

static const struct cli_option options[] = {
	CLI_FLAG("json", 'J', &json, "print JSON"),
	CLI_FLAG("json-lines", 0, &json_lines, "print each answer at once, as one line of JSON"),
	CLI_FLAG("lines", 0, &lines_wanted, "add the source file and line, and inlined calls"),
	CLI_FLAG("members", 0, &members, "name the member of a variable that is at each address"),
	CLI_VALUE("at", 0, "TIME", &time_text,
		  "answer as of that timestamp of the log, or that date"),
	CLI_VALUE("offset", 0, "HEX", &offset_text,
		  "answer for a boot whose kernel lay HEX bytes higher"),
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
