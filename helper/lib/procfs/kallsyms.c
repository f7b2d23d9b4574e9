// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a list of symbols into a draft, and refuses one that is cut or mixed. */
#include <ctype.h>

#include "format/table.h"
#include "kernel/generated.h"
#include "procfs/kallsyms.h"

#define WIDTH_MIN 8
#define TWO_LISTS "the file has more than one list, as of two boots"

struct reader {
	struct kmapx_snapshot *draft;
	struct kmapx_lines *lines;
	struct kmapx_generated *generated;
	/* The digits of an address. */
	size_t width;
	/* Lines that are no rows, since the start or since the last row. */
	size_t nr_strays, stray_number;
	size_t nr_symbols;
	const struct kmapx_owner *last_owner;
	/* What kmapx_edges_named() has given so far. */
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
	struct kmapx_entry symbol = { .address = line->address,
				      .type = line->type,
				      .kind = KMAPX_MARKER };
	const struct kmapx_owner *owner;

	if (kmapx_kallsyms_is_generated(line))
		return kmapx_generated_add_line(r->generated, line);
	owner = line->module ? kmapx_draft_owner(r->draft, KMAPX_OWNER_MODULE, line->module) :
			       kmapx_core(r->draft);
	if (!owner)
		return -ENOMEM;
	/*
	 * nm pads a size like an address, and has it from the linker. kallmodsyms doesn't pad, and
	 * on some kernels gives only the gap.
	 */
	if (line->size && !kmapx_name_is_label(line->name)) {
		symbol.size = line->size;
		symbol.basis = line->size_width == line->width ? KMAPX_BASIS_ELF : KMAPX_BASIS_GAP;
	}
	r->nr_symbols++;
	r->last_owner = owner;
	return kmapx_symtab_add(owner->symtab, symbol, line->name, strlen(line->name) + 1);
}

/* One link defines a global name once. */
static bool repeats_edge(struct reader *r, const struct kmapx_kallsyms_line *line)
{
	uint32_t edges = !line->module && isupper((unsigned char)line->type) ?
				 kmapx_edges_named(line->name) :
				 0;
	bool repeats = r->edges & edges;

	r->edges |= edges;
	return repeats;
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
	if (r->nr_symbols + r->generated->pieces.count >= KMAPX_ROWS_MAX)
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

static bool has_earlier_twin(const struct kmapx_owner *owner, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(owner, symbol);
	const struct kmapx_entry *first = kmapx_symtab_find(owner->symtab, name, NULL);

	return first->address != symbol->address && first->type == symbol->type &&
	       strcmp(kmapx_entry_name(owner, first), name) == 0;
}

/* An excerpt has no edges to repeat. Cutting long names short makes a few twins, not many. */
static int check_excerpt(const struct reader *r, struct kmapx_error *error)
{
	size_t nr_globals = 0, nr_twins = 0;
	const struct kmapx_entry *symbol;
	const char *twin = NULL;

	for (size_t i = 0; i < r->draft->owners.count; i++) {
		const struct kmapx_owner *owner = r->draft->owners.at[i];

		kmapx_array_for_each(symbol, &owner->symtab->entries) {
			nr_globals += kmapx_entry_is_global(symbol);
			if (kmapx_entry_is_global(symbol) && has_earlier_twin(owner, symbol) &&
			    !nr_twins++)
				twin = kmapx_entry_name(owner, symbol);
		}
	}
	if (twin && nr_twins > nr_globals / 4)
		return kmapx_fail(error, EINVAL, "%s: %s is at two addresses: " TWO_LISTS,
				  r->lines->path, twin);
	return 0;
}

static int check_whole(const struct reader *r, struct kmapx_error *error)
{
	const struct kmapx_lines *lines = r->lines;
	const struct kmapx_snapshot *draft = r->draft;

	if (!r->nr_symbols)
		return kmapx_lines_fail(lines, error, "no symbols found");
	if (!r->any_address)
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_ZERO_ADDRESSES,
					  "%s:%zu: " KMAPX_HIDDEN, lines->path, lines->number);
	if (r->nr_symbols == 1 && strchr(r->last_owner->symtab->names.at, ' '))
		return kmapx_lines_fail(lines, error, "a stub with no symbols: %.100s",
					r->last_owner->symtab->names.at);
	if (kmapx_draft_sort(r->draft))
		return kmapx_fail_memory(error);
	if (!kmapx_core_entry(draft, "_stext"))
		return check_excerpt(r, error);
	if (!kmapx_core_entry(draft, "_etext"))
		return kmapx_lines_fail(lines, error,
					"the file is cut short: it has _stext but no _etext");
	return 0;
}

int kmapx_kallsyms_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error)
{
	struct reader r = { .draft = draft, .lines = lines, .generated = generated };
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		got = read_line(&r, error);
		if (got)
			return got;
	}
	draft->kernel.bits = r.width == WIDTH_MIN ? 32 : 64;
	return got ? got : check_whole(&r, error);
}
