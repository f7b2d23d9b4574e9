// SPDX-License-Identifier: GPL-2.0-or-later
#include "answer.h"
#include "commands.h"
#include "filter.h"
#include "frame.h"
#include "kaslr.h"
#include "output.h"
#include "query.h"
#include "style.h"

#define FEW_NAMES 8
#define BLANKS " \t\r\n"

static bool json;
static const char *offset_text;
static struct kmapx_map *map;
/* Each is made when it is first needed. */
static struct kmapx_places places;
static struct kmapx_names names;
static struct matches matches;
static uint64_t waiting[KMAPX_PLACES_BATCH];
static size_t nr_waiting, nr_answers;
static int status = EXIT_SUCCESS;

static void answer(const char *query, uint64_t address, const struct kmapx_place *place)
{
	if (json) {
		fputs(nr_answers++ ? ",\n" : "\n", stdout);
		answer_print_json(map, query, address, place);
	} else {
		answer_print_text(map, address, place);
	}
	if (!place->symbol)
		status = EXIT_FAILURE;
}

/* @query is the last one's: in JSON, which shows it, addresses don't wait. */
static void answer_addresses(const char *query)
{
	struct kmapx_place found[KMAPX_PLACES_BATCH];

	if (!nr_waiting)
		return;
	if (!places.map && kmapx_places_init(&places, map))
		cli_die("out of memory");
	kmapx_places_find_batch(&places, waiting, nr_waiting, found);
	for (size_t i = 0; i < nr_waiting; i++)
		answer(query, waiting[i], &found[i]);
	nr_waiting = 0;
}

static void catch_up(void)
{
	answer_addresses(NULL);
}

static void look_up_address(const char *query, uint64_t address)
{
	waiting[nr_waiting++] = address;
	if (json || nr_waiting == ARRAY_SIZE(waiting))
		answer_addresses(query);
}

/* Only JSON lists a name's aliases. */
static void answer_within(const char *query, uint64_t address, const struct kmapx_symbol *symbol)
{
	struct kmapx_place place = { .symbol = symbol };

	catch_up();
	if (symbol && json)
		place.aliases = kmapx_map_symbols_in(map, kmapx_symbol_owner(map, symbol),
						     symbol->address, 1);
	answer(query, address, &place);
}

static bool look_up_frame(const char *query)
{
	const struct kmapx_symbol *symbol = NULL;
	struct kmapx_frame frame;
	size_t length = kmapx_frame_parse(query, &frame);
	bool found = false;

	while (length && !query[length] && (symbol = kmapx_frame_next(&frame, &names, symbol))) {
		answer_within(query, symbol->address + frame.offset,
			      kmapx_frame_is_within(&frame, symbol) ? symbol : NULL);
		found = true;
	}
	return found;
}

static bool look_up_name(const char *query)
{
	if (!names.map && kmapx_names_init(&names, map))
		cli_die("out of memory");
	query_find(&names, query, &matches);
	for (size_t i = 0; i < matches.list.count; i++)
		answer_within(query, matches.list.at[i]->address, matches.list.at[i]);
	return matches.list.count || look_up_frame(query);
}

static void look_up(const char *query)
{
	uint64_t address;

	if (!kmapx_has_hex_prefix(query) && look_up_name(query))
		return;
	if (kmapx_parse_hex(query, &address) || kmapx_parse_decimal(query, &address)) {
		look_up_address(query, address);
		return;
	}
	catch_up();
	fflush(stdout);
	cli_warn(kmapx_has_hex_prefix(query) ? "'%s' is not an address" : "no symbol matches '%s'",
		 query);
	status = EXIT_FAILURE;
}

/* A line has any number of queries. A frame's " [module]" belongs to it. */
static void look_up_line(char *line, size_t size)
{
	struct kmapx_frame frame;

	if (kmapx_starts_with(line, "\xef\xbb\xbf"))
		line += 3;
	while (*(line += strspn(line, BLANKS))) {
		size_t length = kmapx_has_hex_prefix(line) ? 0 : kmapx_frame_parse(line, &frame);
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

static bool is_plain_name(const char *query)
{
	return *query && !query[kmapx_name_length(query)] && !kmapx_has_hex_prefix(query);
}

/* A few names that the module lists can be answered without parsing every other row. */
static bool load_for_names(int argc, char **argv)
{
	bool enough = !json && argc > 0 && argc <= FEW_NAMES;

	for (int i = 0; enough && i < argc; i++)
		enough = is_plain_name(argv[i]);
	map = enough ? kmapx_source_load_some(&cli_source, argv) : NULL;
	enough = map && kmapx_names_init(&names, map) == 0;
	for (int i = 0; enough && i < argc; i++)
		enough = kmapx_names_next(&names, argv[i], NULL);
	if (enough)
		return true;
	kmapx_names_deinit(&names);
	kmapx_map_destroy(map);
	names = (struct kmapx_names){ 0 };
	return false;
}

static void move_to_other_boot(uint64_t offset)
{
	struct kmapx_error error;

	if (map->modules.count)
		cli_warn("modules move by themselves, so with --offset only the core is named");
	if (kmapx_kaslr_apply(map, offset, &error))
		cli_fail(&error);
}

static int run(int argc, char **argv)
{
	static const struct filter filter = { .handle = look_up_line,
					      .handle_giant = refuse_giant,
					      .catch_up = catch_up };
	uint64_t offset = query_offset(offset_text);

	if (!argc && cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage("standard input can't hold both the snapshot and the questions");
	output_refuse_input(argc ? NULL : "-");
	style_has_color();
	if (offset || !load_for_names(argc, argv))
		map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	if (offset)
		move_to_other_boot(offset);
	if (json)
		fputs("{\"answers\":[", stdout);
	for (int i = 0; i < argc; i++)
		look_up(argv[i]);
	if (!argc)
		filter_lines("-", &filter);
	catch_up();
	if (json)
		puts("\n]}");
	free((void *)matches.list.at);
	kmapx_names_deinit(&names);
	kmapx_places_deinit(&places);
	kmapx_map_destroy(map);
	return status;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print JSON", &json, NULL },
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
