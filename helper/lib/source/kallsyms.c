// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "guess/guess.h"
#include "names.h"
#include "source/generated.h"
#include "source/kallsyms.h"
#include "table/title.h"

#define WIDTH_MIN 8
#define TWO_LISTS "the file has more than one list, as of two boots"

struct reader {
	struct kmapx_map *map;
	struct kmapx_lines *lines;
	struct kmapx_generated *generated;
	/* The digits of an address. */
	size_t width;
	/* Lines that are no rows, since the start or since the last row. */
	size_t nr_strays, stray_number;
	/* A bit for each kmapx_guess_edge() that the list has had. */
	uint32_t edges;
	bool any_row, any_address, in_modules;
};

/* A prompt doesn't start with an address, nor with what is left of one. */
static bool starts_like_row(const char *text)
{
	size_t digits = strspn(text, KMAPX_HEX_DIGITS);

	return digits >= WIDTH_MIN || !text[digits] || kmapx_has_hex_prefix(text) ||
	       kmapx_starts_with(text, "(null)");
}

/* Whether an address and a type letter come anywhere in it. */
static bool holds_row(const char *text)
{
	while (*(text += strcspn(text, KMAPX_HEX_DIGITS))) {
		size_t digits = strspn(text, KMAPX_HEX_DIGITS);

		text += digits;
		if (digits >= WIDTH_MIN && text[0] == ' ' && text[1] && text[2] == ' ')
			return true;
	}
	return false;
}

/* nm lists what a file needs and doesn't have, with no address. */
static bool is_undefined(const char *text)
{
	return strchr("Uvw", text[0]) && text[1] == ' ' && !strchr(text + 2, ' ');
}

/* Each row of kmapx's own tables has two such numbers or more. */
static bool is_table_row(const char *text)
{
	const char *first = kmapx_has_hex_prefix(text) ? text : strcasestr(text, " 0x");

	return first && strcasestr(first + 1, " 0x");
}

int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t strays = 0;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		const char *text = lines->text;
		bool is_table = kmapx_title_starts(text) || is_table_row(text);

		if (is_table || starts_like_row(text) || holds_row(text)) {
			kmapx_lines_unread(lines);
			return !is_table;
		}
		if (strstr(text, " Live 0x"))
			return kmapx_lines_fail(
				lines, error,
				"this lists modules, not symbols: name a folder that has it as proc/modules");
		if (!is_undefined(text) && ++strays > KMAPX_STRAY_LINES_MAX)
			return kmapx_lines_fail(
				lines, error,
				"expected an address of 8 or 16 digits, a type letter and a name, or one of kmapx's tables: only %d other lines may come first",
				KMAPX_STRAY_LINES_MAX);
	}
	return got;
}

static int add_symbol(struct reader *r, const struct kmapx_kallsyms_line *line)
{
	const struct kmapx_owner *owner;
	struct kmapx_symbol symbol = { .address = line->address,
				       .type = line->type,
				       .kind = KMAPX_MARKER,
				       .basis = KMAPX_BASIS_NONE };

	if (kmapx_kallsyms_is_pseudo(line))
		return line->address ? kmapx_generated_add(r->generated, line, 0) : 0;
	owner = kmapx_kallsyms_owner(r->map, line);
	symbol.name = kmapx_map_string(r->map, line->name);
	if (!owner || !symbol.name)
		return -ENOMEM;
	symbol.owner = owner->index;
	/*
	 * nm pads a size like an address, and has it from the linker. kallmodsyms doesn't pad, and
	 * on some kernels gives only the gap.
	 */
	if (line->size && !kmapx_name_is_label(line->name)) {
		symbol.size = line->size;
		symbol.basis = line->size_width == line->width ? KMAPX_BASIS_ELF : KMAPX_BASIS_GAP;
	}
	return kmapx_array_push(&r->map->symbols, symbol);
}

/* One link defines a global name once. */
static bool repeats_edge(struct reader *r, const struct kmapx_kallsyms_line *line)
{
	int edge = !line->module && isupper((unsigned char)line->type) ?
			   kmapx_guess_edge(line->name) :
			   -1;
	uint32_t before = r->edges;

	if (edge < 0)
		return false;
	r->edges |= 1U << edge;
	return r->edges == before;
}

static int read_row(struct reader *r, struct kmapx_error *error)
{
	struct kmapx_lines *lines = r->lines;
	struct kmapx_kallsyms_line line;
	const char *fault = kmapx_kallsyms_parse(lines->text, &line);

	if (!lines->had_newline && (fault || (r->in_modules && !line.module)))
		fault = "the line is cut short";
	if (fault)
		return kmapx_lines_fail(lines, error, "%s", fault);
	if (!r->width)
		r->width = line.width;
	if (line.width && line.width != r->width)
		return kmapx_lines_fail(lines, error,
					"an address of %zu digits, where the others have %zu",
					line.width, r->width);
	if (line.size > (r->width == WIDTH_MIN ? UINT32_MAX : UINT64_MAX) - line.address)
		return kmapx_lines_fail(lines, error,
					"the size runs past the end of the address space");
	if (repeats_edge(r, &line))
		return kmapx_lines_fail(lines, error, "a second %s: " TWO_LISTS, line.name);
	if (r->map->symbols.count + r->generated->symbols.count >= KMAPX_ROWS_MAX)
		return kmapx_lines_fail(lines, error, "over the limit of %zu rows", KMAPX_ROWS_MAX);
	r->in_modules = line.module;
	r->any_address |= line.address != 0;
	return *line.name && add_symbol(r, &line) ? kmapx_fail_memory(error) : 0;
}

/* Prompts may come before the rows and after them, but not among them. */
static int read_line(struct reader *r, struct kmapx_error *error)
{
	struct kmapx_lines *lines = r->lines;
	bool is_row = starts_like_row(lines->text);

	if (!is_row && is_undefined(lines->text))
		return 0;
	if (!is_row && holds_row(lines->text))
		return kmapx_lines_fail(lines, error, KMAPX_TEXT_BEFORE_ROW);
	if (!is_row && !r->nr_strays++)
		r->stray_number = lines->number;
	if (r->nr_strays > KMAPX_STRAY_LINES_MAX || (is_row && r->any_row && r->nr_strays)) {
		lines->number = r->stray_number;
		return kmapx_lines_fail(lines, error,
					"expected an address, a type letter and a name");
	}
	if (!is_row)
		return 0;
	r->any_row = true;
	r->nr_strays = 0;
	return read_row(r, error);
}

static bool has_earlier_twin(const struct kmapx_names *names, const struct kmapx_symbol *symbol)
{
	const struct kmapx_symbol *first = kmapx_names_next(names, symbol->name, NULL);

	return first->address != symbol->address && first->owner == symbol->owner &&
	       first->type == symbol->type && strcmp(first->name, symbol->name) == 0;
}

/* An excerpt has no edges to repeat. Cutting long names short makes a few twins, not many. */
static int check_excerpt(const struct reader *r, struct kmapx_error *error)
{
	const struct kmapx_symbol *symbol, *twin = NULL;
	size_t nr_globals = 0, nr_twins = 0;
	struct kmapx_names names;
	int err = kmapx_names_init(&names, r->map) ? kmapx_fail_memory(error) : 0;

	kmapx_array_for_each(symbol, &r->map->symbols) {
		if (err || !kmapx_symbol_is_global(symbol))
			continue;
		nr_globals++;
		if (has_earlier_twin(&names, symbol) && !nr_twins++)
			twin = symbol;
	}
	kmapx_names_deinit(&names);
	if (twin && nr_twins > nr_globals / 4)
		return kmapx_fail(error, EINVAL, "%s: %s is at two addresses: " TWO_LISTS,
				  r->lines->path, twin->name);
	return err;
}

static int check_whole(const struct reader *r, struct kmapx_error *error)
{
	const struct kmapx_lines *lines = r->lines;
	const struct kmapx_map *map = r->map;

	if (!map->symbols.count)
		return kmapx_lines_fail(lines, error, "no symbols found");
	if (!r->any_address) {
		kmapx_error_set(error, "%s:%zu: " KMAPX_HIDDEN, lines->path, lines->number);
		error->hint = KMAPX_HIDDEN_HINT;
		return -EPERM;
	}
	if (map->symbols.count == 1 && strchr(map->symbols.at[0].name, ' '))
		return kmapx_lines_fail(lines, error, "a stub with no symbols: %.100s",
					map->symbols.at[0].name);
	if (!kmapx_map_core_symbol(map, "_stext"))
		return check_excerpt(r, error);
	if (!kmapx_map_core_symbol(map, "_etext"))
		return kmapx_lines_fail(lines, error,
					"the file is cut short: it has _stext but no _etext");
	return 0;
}

int kmapx_kallsyms_read(struct kmapx_map *map, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error)
{
	struct reader r = { .map = map, .lines = lines, .generated = generated };
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		got = read_line(&r, error);
		if (got)
			return got;
	}
	map->kernel.bits = r.width == WIDTH_MIN ? 32 : 64;
	return got ? got : check_whole(&r, error);
}
