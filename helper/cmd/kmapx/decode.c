// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "commands.h"
#include "filter.h"
#include "frame.h"
#include "output.h"
#include "places.h"
#include "style.h"

/* Shorter numbers are sizes and counts; small ones are flags, even for a kernel at 0. */
#define DIGITS_MIN 8
#define ADDRESS_MIN 0x1000

static struct kmapx_map *map;
static struct kmapx_places places;
static struct kmapx_names names;

static void print_symbol(const struct kmapx_symbol *symbol, uint64_t address)
{
	const struct kmapx_owner *owner = kmapx_symbol_owner(map, symbol);

	style_print_symbol(symbol, address);
	if (owner->class != KMAPX_OWNER_VMLINUX) {
		fputs(owner->class == KMAPX_OWNER_MODULE ? " [" : " ", stdout);
		style_print_owner(owner);
		fputs(owner->class == KMAPX_OWNER_MODULE ? "]" : "", stdout);
	}
	style_print_notes(map, symbol);
}

static void print_frame(const struct kmapx_frame *frame)
{
	const struct kmapx_symbol *symbol = NULL;
	size_t count = 0;

	while ((symbol = kmapx_frame_next(frame, &names, symbol))) {
		uint64_t address = symbol->address + frame->offset;

		fputs(count++ ? " or " : " (", stdout);
		style_print_hex(address, map->kernel.bits / 4);
		putchar(' ');
		if (kmapx_frame_is_within(frame, symbol))
			print_symbol(symbol, address);
		else
			style_print(STYLE_BAD, "unknown");
	}
	if (count)
		putchar(')');
}

/* Returns the length of the address that @word starts with, or 0. */
static size_t parse_address(const char *word, uint64_t *address)
{
	size_t prefix = kmapx_has_hex_prefix(word) ? 2 : 0, end = prefix;

	while (isxdigit((unsigned char)word[end]))
		end++;
	/* It may end a sentence, but not be the start of a longer word or of a time. */
	if (end - prefix < DIGITS_MIN || end - prefix > map->kernel.bits / 4 ||
	    kmapx_is_name_byte(word[end + (word[end] == '.')]))
		return 0;
	*address = strtoull(word, NULL, 16);
	return *address < ADDRESS_MIN ? 0 : end + (kmapx_starts_with(word + end, ">]") ? 2 : 0);
}

/* Copies one word, with a note after it if it has one, and returns its length. */
static size_t decode_word(const char *word)
{
	struct kmapx_frame frame;
	uint64_t address;
	size_t length = parse_address(word, &address);

	if (length) {
		const struct kmapx_symbol *symbol = kmapx_places_find(&places, address).symbol;

		fwrite(word, 1, length, stdout);
		if (symbol) {
			fputs(" (", stdout);
			print_symbol(symbol, address);
			putchar(')');
		}
		return length;
	}
	length = kmapx_frame_parse(word, &frame);
	if (length) {
		fwrite(word, 1, length, stdout);
		print_frame(&frame);
		return length;
	}
	while (kmapx_is_name_byte(word[length]))
		putchar_unlocked(word[length++]);
	return length;
}

static void decode_line(char *line, size_t size)
{
	for (size_t at = 0; at < size;) {
		if (kmapx_is_name_byte(line[at]))
			at += decode_word(line + at);
		else
			putchar_unlocked(line[at++]);
	}
}

static int run(int argc, char **argv)
{
	if (!argc && cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage("standard input can't hold both the snapshot and the text");
	for (int i = 0; i < (argc ? argc : 1); i++)
		output_refuse_input(argc ? argv[i] : "-");
	style_has_color();
	map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	if (kmapx_places_init(&places, map) || kmapx_names_init(&names, map))
		cli_die("out of memory");
	for (int i = 0; i < (argc ? argc : 1); i++)
		filter_lines(argc ? argv[i] : "-", decode_line, NULL);
	kmapx_names_deinit(&names);
	kmapx_places_deinit(&places);
	kmapx_map_destroy(map);
	return EXIT_SUCCESS;
}

const struct cli_command command_decode = {
	.name = "decode",
	.operands = "[FILE]...",
	.purpose = "Copy a log or a trace, and name the kernel addresses in it.",
	.shared_options = style_options,
	.run = run,
};
