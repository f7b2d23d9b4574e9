// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns each kind of row into a module, a region, a section or a symbol.
 *
 * A row is taken field by field to its end, even after a bad field, since a row that has too few
 * fields gets a message about that instead. So the take_*() functions note an error in the cursor,
 * and return a value that does no harm.
 */
#include <inttypes.h>

#include "format/table.h"
#include "model/builder.h"

#define HEX_PREFIX_LENGTH 2

/* The text of a symbol row's last three fields, and what it was parsed into. */
struct tail {
	char text[96];
	/* 0 if the text was too long to keep. */
	size_t length;
	struct kmapx_owner *owner;
	uint8_t kind, basis;
};

struct cursor {
	struct kmapx_snapshot *draft;
	const struct kmapx_schema *schema;
	/* The field that was last taken, and its length. */
	char *field;
	size_t length;
	/* The rest of the line, and its end. */
	char *rest, *end;
	/* How many fields have been asked for, and how many of those the line lacked. */
	size_t nr_taken, nr_missing;
	/* The line is the file's last and has no newline. */
	bool may_be_cut;
	/* The line has a backslash. One search for it costs less than one in each field. */
	bool has_escapes;
	/*
	 * The last few tails that differed. Nearly every row ends as one of them did, and looking
	 * up its owner and words again would make parsing take two thirds longer.
	 */
	struct tail tails[4];
	size_t nr_tails_parsed;
	/* Set by a row that is not added, because its owner has this finished symtab already. */
	const struct kmapx_symtab *known;
	/* The first error. */
	int err;
	struct kmapx_error *error;
};

/* Notes a @problem with the field that was last taken. */
static void reject(struct cursor *c, const char *problem)
{
	if (!c->err)
		c->err = kmapx_fail(c->error, EINVAL, "%s '%.80s' %s",
				    c->schema->columns[c->nr_taken - 1].name, c->field, problem);
}

static void note_no_memory(struct cursor *c)
{
	if (!c->err)
		c->err = kmapx_fail_memory(c->error);
}

/* Takes the next field, and returns it as a string. */
static inline char *take_field(struct cursor *c)
{
	char *end = kmapx_field_end(c->rest);

	c->field = c->rest;
	c->length = (size_t)(end - c->field);
	c->nr_taken++;
	if (!c->length)
		c->nr_missing++;
	c->rest = kmapx_skip_blanks(end);
	*end = '\0';
	return c->field;
}

/* Whether the next field is @text, before any unescaping. */
static bool next_field_is(const struct cursor *c, const char *text)
{
	return kmapx_starts_with(c->rest, text) &&
	       kmapx_field_end(c->rest) == c->rest + strlen(text);
}

/* Takes the next field if it is "-", and returns whether it was. */
static bool take_dash(struct cursor *c)
{
	if (!next_field_is(c, "-"))
		return false;
	take_field(c);
	return true;
}

static inline uint64_t take_hex(struct cursor *c)
{
	size_t nr_digits = 0;
	uint64_t value = 0;

	if (kmapx_has_hex_prefix(c->rest))
		nr_digits = kmapx_scan_hex(c->rest + HEX_PREFIX_LENGTH, &value);
	take_field(c);
	if (!nr_digits || c->length != HEX_PREFIX_LENGTH + nr_digits)
		reject(c, "is not a hex number with 0x");
	else if (value > kmapx_highest_address(c->draft))
		reject(c, "is too big for a 32-bit kernel");
	return value;
}

static uint64_t take_decimal(struct cursor *c)
{
	uint64_t value = 0;

	if (!kmapx_parse_decimal(take_field(c), &value))
		reject(c, "is not a decimal number");
	return value;
}

/* Takes the size of something that begins at @start. */
static inline uint64_t take_size(struct cursor *c, uint64_t start)
{
	uint64_t size = take_hex(c);

	if (size && size - 1 > kmapx_highest_address(c->draft) - start)
		reject(c, "runs past the end of the address space");
	return size;
}

/* Takes a field, and unescapes it. */
static inline char *take_text(struct cursor *c)
{
	char *text = take_field(c);

	if (c->has_escapes && !kmapx_name_unescape(text))
		reject(c, "has a backslash that is not an octal escape");
	return text;
}

/* Takes one of @words, or a new word, and returns its number. */
static uint8_t take_word(struct cursor *c, const char *const *words)
{
	int word = kmapx_draft_word(c->draft, words, take_text(c));

	if (word == -E2BIG)
		reject(c, "is one unknown word too many");
	else if (word < 0)
		note_no_memory(c);
	return (uint8_t)word;
}

/* A basis that this release doesn't know is trusted no more than a gap. */
static uint8_t take_basis(struct cursor *c)
{
	uint8_t basis = take_word(c, kmapx_bases);

	if (basis < KMAPX_FIRST_NEW_WORD)
		return basis;
	if (c->may_be_cut)
		reject(c, "is cut short");
	return KMAPX_BASIS_GAP;
}

/* Returns the owner that the next field names, or without memory the core. */
static struct kmapx_owner *take_owner(struct cursor *c)
{
	enum kmapx_owner_type type = KMAPX_OWNER_MODULE;
	struct kmapx_owner *owner;

	/* A module with a name like these has its first byte escaped. */
	if (c->rest[0] == '[')
		type = KMAPX_OWNER_GENERATED;
	else if (next_field_is(c, "vmlinux"))
		type = KMAPX_OWNER_CORE;
	owner = kmapx_draft_owner(c->draft, type, take_text(c));
	if (!owner) {
		note_no_memory(c);
		return kmapx_core(c->draft);
	}
	return owner;
}

static void take_build_id(struct cursor *c, struct kmapx_build_id *id)
{
	if (!kmapx_build_id_parse(take_field(c), id))
		reject(c, "is not up to 20 bytes in hex");
	else if (c->may_be_cut && id->size && id->size != KMAPX_BUILD_ID_MAX)
		reject(c, "is cut short");
}

static void parse_module(struct cursor *c)
{
	struct kmapx_owner *module = take_owner(c);

	if (module->type != KMAPX_OWNER_MODULE)
		reject(c, "is not a module's name");
	if (module->listed)
		reject(c, "is listed twice");
	module->listed = true;

	module->has_base = !take_dash(c);
	if (module->has_base)
		module->base = take_hex(c);
	module->has_text = !take_dash(c);
	if (module->has_text) {
		module->text_start = take_hex(c);
		module->text_size = take_size(c, module->text_start);
	} else if (strcmp(take_field(c), "-") != 0) {
		reject(c, "has no text_start");
	}
	module->has_core_size = !take_dash(c);
	if (module->has_core_size)
		module->core_size = take_hex(c);
	module->state = take_word(c, kmapx_states);
	module->has_load_id = !take_dash(c);
	if (module->has_load_id)
		module->load_id = take_decimal(c);
	take_build_id(c, &module->build_id);

	if (kmapx_array_push(&c->draft->modules, module))
		note_no_memory(c);
}

static void parse_region(struct cursor *c)
{
	struct kmapx_region region = { .owner = take_owner(c) };

	region.kind = take_word(c, kmapx_region_kinds);
	region.start = take_hex(c);
	region.size = take_size(c, region.start);
	if (c->schema == &kmapx_made_regions_schema && !take_dash(c))
		region.made_mono_ns = take_decimal(c);
	if (kmapx_array_push(&c->draft->regions, region))
		note_no_memory(c);
}

static void parse_section(struct cursor *c)
{
	struct kmapx_section section = { .owner = take_owner(c) };

	section.name = kmapx_draft_string(c->draft, take_text(c));
	if (!section.name)
		note_no_memory(c);
	section.start = take_hex(c);
	section.size = take_size(c, section.start);
	section.basis = take_basis(c);
	if (kmapx_array_push(&c->draft->sections, section))
		note_no_memory(c);
}

/* Takes a symbol's owner, kind and basis. */
static const struct tail *take_tail(struct cursor *c)
{
	size_t length = (size_t)(c->end - c->rest);
	struct tail *tail;

	/* A row that lacks its tail, or may lack part of it, must go through the checks. */
	if (length && !c->may_be_cut)
		for (tail = c->tails; tail < c->tails + ARRAY_SIZE(c->tails); tail++)
			if (tail->length == length && memcmp(tail->text, c->rest, length) == 0)
				return tail;

	/* The oldest tail is replaced. The text is copied before taking fields cuts it up. */
	tail = &c->tails[c->nr_tails_parsed++ % ARRAY_SIZE(c->tails)];
	tail->length = length <= sizeof(tail->text) ? length : 0;
	memcpy(tail->text, c->rest, tail->length);
	tail->owner = take_owner(c);
	tail->kind = take_word(c, kmapx_symbol_kinds);
	tail->basis = take_basis(c);
	return tail;
}

static char take_letter(struct cursor *c)
{
	const char *text = take_text(c);

	if (!text[0] || text[1])
		reject(c, "is not one letter");
	return text[0];
}

static void parse_symbol(struct cursor *c)
{
	size_t row_bytes = (size_t)(c->end - c->rest) + 1;
	const struct tail *tail;
	struct kmapx_entry entry = { 0 };
	struct kmapx_symtab *symtab;
	size_t name_length;
	const char *name;

	entry.address = take_hex(c);
	entry.size = take_size(c, entry.address);
	entry.type = take_letter(c);
	name = take_text(c);
	name_length = c->has_escapes ? strlen(name) : c->length;
	tail = take_tail(c);
	entry.kind = tail->kind;
	entry.basis = tail->basis;

	symtab = tail->owner->symtab;
	if (symtab->is_finished) {
		c->known = symtab;
		return;
	}
	symtab->row_bytes += row_bytes;
	if (kmapx_symtab_add(symtab, entry, name, name_length + 1))
		note_no_memory(c);
}

/* Takes the current line apart, and adds it to the draft. */
static int parse_row(struct cursor *c, enum kmapx_table table, struct kmapx_lines *lines)
{
	static void (*const parse[KMAPX_NR_TABLES])(struct cursor *) = {
		[KMAPX_MODULES] = parse_module,
		[KMAPX_REGIONS] = parse_region,
		[KMAPX_SECTIONS] = parse_section,
		[KMAPX_SYMBOLS] = parse_symbol,
	};

	c->rest = lines->text;
	c->end = lines->text_end;
	c->nr_taken = 0;
	c->may_be_cut = !lines->had_newline;
	c->has_escapes = strchr(lines->text, '\\') != NULL;
	c->known = NULL;
	parse[table](c);
	if (c->nr_missing)
		c->err = kmapx_fail(
			c->error, EINVAL, "the row is cut short: %zu fields, where %s has %zu",
			c->nr_taken - c->nr_missing, c->schema->name, c->schema->nr_columns);
	if (c->err)
		kmapx_lines_blame(lines, c->error);
	return c->err;
}

/*
 * The current line is the first row of an owner whose symtab is @known. The kmapx module keeps an
 * owner's rows together, so the rest can be passed over. @nr_rows_left counts the current one.
 */
static int skip_known_rows(const struct kmapx_symtab *known, struct kmapx_lines *lines,
			   uint64_t nr_rows_left, struct kmapx_error *error)
{
	size_t first_row_bytes = (size_t)(lines->text_end - lines->text) + 1;

	if (known->row_bytes < first_row_bytes || known->entries.count > nr_rows_left)
		return kmapx_lines_fail(lines, error, "an owner's rows have changed");
	return kmapx_lines_skip(lines, known->row_bytes - first_row_bytes, error);
}

int kmapx_rows_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines, enum kmapx_table table,
		    uint64_t nr_rows, enum kmapx_rows_form form, struct kmapx_error *error)
{
	struct cursor c = { .draft = draft, .schema = &kmapx_schemas[table], .error = error };
	uint64_t nr_read = 0;

	if (form == KMAPX_ROWS_WITH_MADE)
		c.schema = &kmapx_made_regions_schema;
	while (nr_read < nr_rows) {
		int got = kmapx_lines_next(lines, error);
		int err;

		if (got < 0)
			return got;
		if (!got || lines->text[0] == '#')
			break;
		err = parse_row(&c, table, lines);
		if (err)
			return err;
		if (c.known) {
			err = skip_known_rows(c.known, lines, nr_rows - nr_read, error);
			if (err)
				return err;
		}
		nr_read += c.known ? c.known->entries.count : 1;
	}
	if (nr_read == nr_rows)
		return 0;
	if (form == KMAPX_ROWS_OF_EVENT)
		return kmapx_lines_fail(lines, error, "an event is cut short");
	return kmapx_lines_fail(lines, error,
				"the %s table is cut short: %" PRIu64 " of %" PRIu64 " rows",
				c.schema->name, nr_read, nr_rows);
}
