// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a list of symbols such as /proc/kallsyms or System.map into a draft. It passes over the
 * text that gets saved before a list and the prompts after it, and refuses one that is cut or
 * mixed.
 */
#include <ctype.h>
#include <stdio.h>

#include "format/table.h"
#include "procfs/system.h"

/* The digits of a 32-bit address, and so the fewest that any address has. */
#define WIDTH_32 8
/* Fewer digits than this are more likely a count than what is left of an address. */
#define SHORT_ADDRESS_MIN 4
#define EXPECTED_ROW "expected an address of 8 or 16 digits, a type letter and a name"
#define TWO_LISTS "the file has more than one list, as of two boots"
#define CUT_SHORT "the line is cut short"
/* Far above any tool's progress text. The limit is only there to end an endless input. */
#define PREAMBLE_SIZE_MAX ((size_t)32 << 20)

struct reader {
	struct kmapx_snapshot *draft;
	struct kmapx_lines *lines;
	struct kmapx_generated *generated;
	/* The digits of an address, or 0 before the first. */
	size_t width;
	/* Lines that are no rows, since the last row. */
	size_t nr_strays;
	size_t first_stray_line;
	size_t nr_symbols;
	const struct kmapx_owner *last_owner;
	/* What kmapx_edges_named() has given so far. */
	uint32_t edges;
	bool seen_nonzero_address;
	/* The last row named a module. */
	bool in_modules;
};

/* A prompt doesn't start with an address, nor with what is left of one. */
static bool starts_like_row(const char *text)
{
	size_t digits = strspn(text, KMAPX_HEX_DIGITS);

	return digits >= WIDTH_32 || !text[digits] || kmapx_has_hex_prefix(text) ||
	       kmapx_starts_with(text, "(null)");
}

/* Whether @text starts with a space, a type letter and a space. */
static bool starts_with_type(const char *text)
{
	return text[0] == ' ' && isalpha((unsigned char)text[1]) && text[2] == ' ';
}

/* Whether an address and a type letter come anywhere in @text. */
static bool holds_row(const char *text)
{
	while (*text) {
		size_t digits;

		text += strcspn(text, KMAPX_HEX_DIGITS);
		digits = strspn(text, KMAPX_HEX_DIGITS);
		text += digits;
		if (digits >= WIDTH_32 && starts_with_type(text))
			return true;
	}
	return false;
}

/* nm lists what a file needs and doesn't have, with no address. */
static bool is_undefined(const char *text)
{
	return strchr("Uvw", text[0]) && text[1] == ' ' && !strchr(text + 2, ' ');
}

/* Nearly each row of kmapx's own tables has at least two numbers that start with 0x. */
static bool is_table_row(const char *text)
{
	const char *first = text;

	if (!kmapx_has_hex_prefix(text))
		first = strcasestr(text, " 0x");
	return first && strcasestr(first + 1, " 0x");
}

/* Whether @text is a row but for the digits that its address has lost. */
static bool is_short_row(const char *text)
{
	const size_t digits = strspn(text, KMAPX_HEX_DIGITS);

	return digits >= SHORT_ADDRESS_MIN && starts_with_type(text + digits);
}

/* A command at root's prompt starts "# kmapx" too, but has neither a format version nor keys. */
static bool is_title(const char *text)
{
	int version_end = 0;

	if (!kmapx_title_starts(text))
		return false;
	if (strstr(text, " arch="))
		return true;
	sscanf(text, "# kmapx %*s %*[0-9]%n", &version_end);
	return version_end && (!text[version_end] || isblank((unsigned char)text[version_end]));
}

/* What a line before the first row or title is. */
enum line_kind {
	LINE_OTHER,
	LINE_ROW,
	/* Each of the rest is other text too, unless the lines around it show that it is not. */
	LINE_DAMAGED_ROW,
	LINE_SHORT_ROW,
	LINE_TABLE_ROW,
	LINE_MODULE,
};

/* Consecutive lines of one kind, and what is wrong with the first of them. */
struct line_run {
	enum line_kind kind;
	size_t count;
	struct kmapx_error fault;
};

/* Parses a copy, so that the line can be read again. Returns NULL, or what is wrong with it. */
static const char *try_row(const struct kmapx_lines *lines, char *copy)
{
	struct kmapx_kallsyms_line line;
	const char *fault;

	memcpy(copy, lines->text, strlen(lines->text) + 1);
	fault = kmapx_kallsyms_parse(copy, &line);
	if (fault && !lines->had_newline)
		return CUT_SHORT;
	return fault;
}

/* Sets *@fault to why the current line is no row, if it looks like one. @copy has room for it. */
static enum line_kind classify_line(const struct kmapx_lines *lines, enum line_kind previous,
				    char *copy, const char **fault)
{
	const char *text = lines->text;

	/* A row of the modules table may have "-" for all of its numbers but one. */
	if (is_table_row(text) || (previous == LINE_TABLE_ROW && strstr(text, " - 0x"))) {
		*fault = "expected a title that starts '# kmapx'";
		return LINE_TABLE_ROW;
	}
	if (starts_like_row(text)) {
		*fault = try_row(lines, copy);
		return *fault ? LINE_DAMAGED_ROW : LINE_ROW;
	}
	if (holds_row(text)) {
		*fault = KMAPX_TEXT_BEFORE_ROW;
		return LINE_DAMAGED_ROW;
	}
	if (is_short_row(text)) {
		*fault = EXPECTED_ROW;
		return LINE_SHORT_ROW;
	}
	if (strstr(text, " Live 0x")) {
		*fault =
			"this lists modules, not symbols: name a folder that has it as proc/modules";
		return LINE_MODULE;
	}
	*fault = NULL;
	return LINE_OTHER;
}

/* The text before a list or a table. */
struct preamble {
	size_t size, nr_lines;
	/* The run that the last line is in, and the longest that has a fault. */
	struct line_run last, longest;
};

static void preamble_add(struct preamble *preamble, const struct kmapx_lines *lines,
			 enum line_kind kind, const char *fault)
{
	struct line_run *run = &preamble->last;

	preamble->nr_lines++;
	if (kind != run->kind) {
		run->kind = kind;
		run->count = 0;
	}
	if (!fault)
		return;
	if (!run->count++) {
		kmapx_error_set(&run->fault, "%s", fault);
		kmapx_lines_blame(lines, &run->fault);
	}
	if (run->count > preamble->longest.count)
		preamble->longest = *run;
}

/* Whether @run is the damaged start of the list, or of the tables, that follow it at once. */
static bool is_damaged_start(const struct line_run *run, bool is_list)
{
	if (!is_list)
		return run->kind == LINE_TABLE_ROW;
	/* One short row is what is left where a list's start was cut off. */
	return run->kind == LINE_DAMAGED_ROW || (run->kind == LINE_SHORT_ROW && run->count > 1);
}

/* Ends the preamble at a list's first row or at a title. Returns @is_list, or an error. */
static int preamble_end(const struct preamble *preamble, struct kmapx_lines *lines, bool is_list,
			struct kmapx_error *error)
{
	if (is_damaged_start(&preamble->last, is_list)) {
		*error = preamble->last.fault;
		return -EINVAL;
	}
	kmapx_lines_unread(lines);
	return is_list;
}

/* Where most lines have one fault, that is the cause of there being no list. */
static int fail_without_list(const struct preamble *preamble, const struct kmapx_lines *lines,
			     struct kmapx_error *error)
{
	if (preamble->longest.count && 2 * preamble->longest.count >= preamble->nr_lines) {
		*error = preamble->longest.fault;
		return -EINVAL;
	}
	return kmapx_fail(error, EINVAL,
			  "%s:%zu: no kmapx table found, and no symbols: " EXPECTED_ROW,
			  lines->path, lines->number);
}

static int skip_preamble(struct kmapx_lines *lines, char *copy, struct kmapx_error *error)
{
	struct preamble preamble = { 0 };
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		enum line_kind kind;
		const char *fault;

		if (is_title(lines->text))
			return preamble_end(&preamble, lines, false, error);
		kind = classify_line(lines, preamble.last.kind, copy, &fault);
		if (kind == LINE_ROW)
			return preamble_end(&preamble, lines, true, error);

		if (!is_undefined(lines->text))
			preamble_add(&preamble, lines, kind, fault);
		preamble.size += strlen(lines->text) + 1;
		if (preamble.size > PREAMBLE_SIZE_MAX)
			break;
	}
	if (got < 0 || !preamble.size)
		return got;
	return fail_without_list(&preamble, lines, error);
}

int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error)
{
	char *copy = malloc(KMAPX_LINE_MAX + 1);
	int is_list;

	if (!copy)
		return kmapx_fail_memory(error);
	is_list = skip_preamble(lines, copy, error);
	free(copy);
	return is_list;
}

/* Returns 0 or -ENOMEM. */
static int add_symbol(struct reader *reader, const struct kmapx_kallsyms_line *line)
{
	const struct kmapx_owner *owner = kmapx_core(reader->draft);
	struct kmapx_entry symbol = { .address = line->address,
				      .type = line->type,
				      .kind = KMAPX_MARKER };

	if (kmapx_kallsyms_is_generated(line))
		return kmapx_generated_add_line(reader->generated, line);
	if (line->module)
		owner = kmapx_draft_owner(reader->draft, KMAPX_OWNER_MODULE, line->module);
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
	reader->nr_symbols++;
	reader->last_owner = owner;
	return kmapx_symtab_add(owner->symtab, symbol, line->name, strlen(line->name) + 1);
}

/* Checks that @line belongs to the same list as the rows before it. */
static int check_row(struct reader *reader, const struct kmapx_kallsyms_line *line,
		     struct kmapx_error *error)
{
	const struct kmapx_lines *lines = reader->lines;
	uint64_t highest_address;
	uint32_t edges = 0;

	/* The first address sets the width for all. */
	if (!reader->width)
		reader->width = line->width;
	if (line->width && line->width != reader->width)
		return kmapx_lines_fail(lines, error,
					"an address of %zu digits, where the others have %zu",
					line->width, reader->width);
	highest_address = reader->width == WIDTH_32 ? UINT32_MAX : UINT64_MAX;
	if (line->size > highest_address - line->address)
		return kmapx_lines_fail(lines, error,
					"the size runs past the end of the address space");

	/* One link defines a global name once, so a second _stext, say, is from another list. */
	if (!line->module && isupper((unsigned char)line->type))
		edges = kmapx_edges_named(line->name);
	if (reader->edges & edges)
		return kmapx_lines_fail(lines, error, "a second %s: " TWO_LISTS, line->name);
	reader->edges |= edges;
	return 0;
}

static int fail_at_first_stray(struct reader *reader, struct kmapx_error *error)
{
	reader->lines->number = reader->first_stray_line;
	return kmapx_lines_fail(reader->lines, error,
				"expected an address, a type letter and a name");
}

static int read_row(struct reader *reader, struct kmapx_error *error)
{
	struct kmapx_lines *lines = reader->lines;
	struct kmapx_kallsyms_line line;
	const char *fault;
	int err;

	/* Prompts may come after the rows, but not among them. */
	if (reader->nr_strays)
		return fail_at_first_stray(reader, error);

	fault = kmapx_kallsyms_parse(lines->text, &line);
	/* A module's row that has lost its "[module]" would pass for one of the core's. */
	if (!lines->had_newline && (fault || (reader->in_modules && !line.module)))
		fault = CUT_SHORT;
	if (fault)
		return kmapx_lines_fail(lines, error, "%s", fault);

	err = check_row(reader, &line, error);
	if (err)
		return err;
	if (reader->nr_symbols + reader->generated->pieces.count >= KMAPX_ROWS_MAX)
		return kmapx_lines_fail(lines, error, "over the limit of %zu rows", KMAPX_ROWS_MAX);

	reader->in_modules = line.module != NULL;
	if (line.address)
		reader->seen_nonzero_address = true;
	if (*line.name && add_symbol(reader, &line))
		return kmapx_fail_memory(error);
	return 0;
}

static int skip_stray_line(struct reader *reader, struct kmapx_error *error)
{
	const struct kmapx_lines *lines = reader->lines;

	if (is_undefined(lines->text))
		return 0;
	if (holds_row(lines->text))
		return kmapx_lines_fail(lines, error, KMAPX_TEXT_BEFORE_ROW);

	if (!reader->nr_strays)
		reader->first_stray_line = lines->number;
	if (++reader->nr_strays > KMAPX_STRAY_LINES_MAX)
		return fail_at_first_stray(reader, error);
	return 0;
}

/* Whether an earlier symbol has the same name and type, at another address. */
static bool is_duplicate(const struct kmapx_owner *owner, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(owner, symbol);
	const struct kmapx_entry *first = kmapx_symtab_find(owner->symtab, name, NULL);

	return first->address != symbol->address && first->type == symbol->type &&
	       strcmp(kmapx_entry_name(owner, first), name) == 0;
}

/* An excerpt has no edges to repeat, so two lists show by their duplicate globals. */
static int check_excerpt(const struct reader *reader, struct kmapx_error *error)
{
	const char *first_duplicate = NULL;
	size_t nr_duplicates = 0;
	size_t nr_globals = 0;

	for (size_t i = 0; i < reader->draft->owners.count; i++) {
		const struct kmapx_owner *owner = reader->draft->owners.at[i];
		const struct kmapx_entry *symbol;

		kmapx_array_for_each(symbol, &owner->symtab->entries) {
			if (!kmapx_entry_is_global(symbol))
				continue;
			nr_globals++;
			if (!is_duplicate(owner, symbol))
				continue;
			nr_duplicates++;
			if (!first_duplicate)
				first_duplicate = kmapx_entry_name(owner, symbol);
		}
	}

	/* Cutting long names short makes a few duplicates, not many. */
	if (first_duplicate && nr_duplicates > nr_globals / 4)
		return kmapx_fail(error, EINVAL, "%s: %s is at two addresses: " TWO_LISTS,
				  reader->lines->path, first_duplicate);
	return 0;
}

/* Sorts the symbols, and checks the list as a whole. */
static int finish_list(const struct reader *reader, struct kmapx_error *error)
{
	const struct kmapx_lines *lines = reader->lines;
	const char *first_name;

	if (!reader->nr_symbols)
		return kmapx_lines_fail(lines, error, "no symbols found");
	if (!reader->seen_nonzero_address)
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_ZERO_ADDRESSES,
					  "%s:%zu: " KMAPX_HIDDEN, lines->path, lines->number);

	/* Debian's System.map is one row, whose name is a sentence. */
	first_name = reader->last_owner->symtab->names.at;
	if (reader->nr_symbols == 1 && strchr(first_name, ' '))
		return kmapx_lines_fail(
			lines, error,
			"a stub with no symbols: give the kernel's image in its place, such as /boot/vmlinuz-RELEASE. It says: %.100s",
			first_name);

	if (kmapx_draft_sort(reader->draft))
		return kmapx_fail_memory(error);
	if (!kmapx_core_entry(reader->draft, "_stext"))
		return check_excerpt(reader, error);
	if (!kmapx_core_entry(reader->draft, "_etext"))
		return kmapx_lines_fail(lines, error,
					"the file is cut short: it has _stext but no _etext");
	return 0;
}

int kmapx_kallsyms_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error)
{
	struct reader reader = { .draft = draft, .lines = lines, .generated = generated };
	int got = kmapx_kallsyms_detect(lines, error);

	if (got < 0)
		return got;
	while ((got = kmapx_lines_next(lines, error)) > 0) {
		int err;

		if (starts_like_row(lines->text))
			err = read_row(&reader, error);
		else
			err = skip_stray_line(&reader, error);
		if (err)
			return err;
	}
	if (got < 0)
		return got;

	draft->kernel.bits = reader.width == WIDTH_32 ? 32 : 64;
	return finish_list(&reader, error);
}
