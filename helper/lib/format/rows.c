// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns each kind of row into a module, a region, a section or a symbol. */
#include <string.h>

#include "format/rows.h"
#include "format/table.h"

/* Takes fields one after another, and keeps the first error. */
struct cursor {
	struct kmapx_row_parser *parser;
	struct kmapx_snapshot *draft;
	const struct kmapx_schema *schema;
	/* The field last taken and its length, and the rest of the line. */
	char *field, *rest, *end;
	size_t length, nr_taken, nr_missing;
	/* False for a last line that has no newline, and so may be cut. */
	bool whole;
	bool has_escapes;
	int err;
	struct kmapx_error *error;
};

static void reject(struct cursor *c, const char *problem)
{
	if (!c->err)
		c->err = kmapx_fail(c->error, EINVAL, "%s '%.80s' %s",
				    c->schema->columns[c->nr_taken - 1].name, c->field, problem);
}

static void check_memory(struct cursor *c, bool enough)
{
	if (!enough && !c->err)
		c->err = kmapx_fail_memory(c->error);
}

static inline char *take_until(struct cursor *c, char *end)
{
	c->field = c->rest;
	c->length = (size_t)(end - c->field);
	c->nr_taken++;
	c->nr_missing += !c->length;
	c->rest = *end ? kmapx_skip_blanks(end + 1) : end;
	*end = '\0';
	return c->field;
}

static inline char *take_field(struct cursor *c)
{
	return take_until(c, kmapx_field_end(c->rest));
}

static bool take_dash(struct cursor *c)
{
	return c->rest[0] == '-' && kmapx_field_end(c->rest) == c->rest + 1 && take_field(c);
}

static inline uint64_t take_hex(struct cursor *c)
{
	uint64_t value = 0;
	size_t digits = kmapx_has_hex_prefix(c->rest) ? kmapx_scan_hex(c->rest + 2, &value) : 0;

	take_until(c, kmapx_field_end(c->rest + digits));
	if (!digits || c->length != digits + 2)
		reject(c, "is not a hex number with 0x");
	else if (value > kmapx_highest_address(c->draft))
		reject(c, "is too big for a 32-bit kernel");
	return value;
}

static inline uint64_t take_size(struct cursor *c, uint64_t start)
{
	uint64_t size = take_hex(c);

	if (size && size - 1 > kmapx_highest_address(c->draft) - start)
		reject(c, "runs past the end of the address space");
	return size;
}

static inline char *take_text(struct cursor *c)
{
	char *text = take_field(c);

	if (c->has_escapes && !kmapx_name_unescape(text))
		reject(c, "has a backslash that is not an octal escape");
	return text;
}

static uint8_t take_word(struct cursor *c, const char *const *words)
{
	int word = kmapx_draft_word(c->draft, words, take_text(c));

	if (word == -E2BIG)
		reject(c, "is one unknown word too many");
	check_memory(c, word >= 0);
	return (uint8_t)word;
}

static uint8_t take_basis(struct cursor *c)
{
	uint8_t basis = take_word(c, kmapx_bases);

	if (basis < KMAPX_FIRST_NEW_WORD)
		return basis;
	if (!c->whole)
		reject(c, "is cut short");
	return KMAPX_BASIS_GAP;
}

/* Never NULL: after an error it is vmlinux. */
static struct kmapx_owner *take_owner(struct cursor *c)
{
	enum kmapx_owner_type type = KMAPX_OWNER_MODULE;
	struct kmapx_owner *owner;

	if (c->rest[0] == '[')
		type = KMAPX_OWNER_GENERATED;
	else if (kmapx_starts_with(c->rest, "vmlinux") && kmapx_field_end(c->rest) == c->rest + 7)
		type = KMAPX_OWNER_CORE;
	owner = kmapx_draft_owner(c->draft, type, take_text(c));
	check_memory(c, owner);
	return owner ? owner : kmapx_core(c->draft);
}

static void take_build_id(struct cursor *c, struct kmapx_build_id *id)
{
	if (!kmapx_build_id_parse(take_field(c), id))
		reject(c, "is not up to 20 bytes in hex");
	else if (!c->whole && id->size && id->size != KMAPX_BUILD_ID_MAX)
		reject(c, "is cut short");
}

static int parse_module(struct cursor *c)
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
	if (module->has_load_id && !kmapx_parse_decimal(take_field(c), &module->load_id))
		reject(c, "is not a decimal number");
	take_build_id(c, &module->build_id);
	return kmapx_array_push(&c->draft->modules, module);
}

static int parse_region(struct cursor *c)
{
	struct kmapx_region region = { 0 };

	region.owner = take_owner(c);
	region.kind = take_word(c, kmapx_region_kinds);
	region.start = take_hex(c);
	region.size = take_size(c, region.start);
	return kmapx_array_push(&c->draft->regions, region);
}

static int parse_section(struct cursor *c)
{
	struct kmapx_section section;

	section.owner = take_owner(c);
	section.name = kmapx_draft_string(c->draft, take_text(c));
	check_memory(c, section.name);
	section.start = take_hex(c);
	section.size = take_size(c, section.start);
	section.basis = take_basis(c);
	return kmapx_array_push(&c->draft->sections, section);
}

/* The owner, the kind and the basis. */
static const struct kmapx_row_tail *take_tail(struct cursor *c)
{
	struct kmapx_row_parser *parser = c->parser;
	size_t length = (size_t)(c->end - c->rest);
	struct kmapx_row_tail *tail;

	for (tail = parser->tails; tail < parser->tails + ARRAY_SIZE(parser->tails); tail++)
		if (tail->length == length && length && c->whole &&
		    memcmp(tail->text, c->rest, length) == 0)
			return tail;
	tail = &parser->tails[parser->nr_tails_seen++ % ARRAY_SIZE(parser->tails)];
	tail->length = length <= sizeof(tail->text) ? length : 0;
	memcpy(tail->text, c->rest, tail->length);
	tail->owner = take_owner(c);
	tail->kind = take_word(c, kmapx_symbol_kinds);
	tail->basis = take_basis(c);
	return tail;
}

static int parse_symbol(struct cursor *c)
{
	size_t row_bytes = (size_t)(c->end - c->rest) + 1, name_size;
	const struct kmapx_row_tail *tail;
	struct kmapx_entry entry = { 0 };
	struct kmapx_symtab *symtab;
	const char *type, *name;

	entry.address = take_hex(c);
	entry.size = take_size(c, entry.address);
	type = take_text(c);
	if (!type[0] || type[1])
		reject(c, "is not one letter");
	entry.type = type[0];
	name = take_text(c);
	name_size = (c->has_escapes ? strlen(name) : c->length) + 1;
	tail = take_tail(c);
	entry.kind = tail->kind;
	entry.basis = tail->basis;
	symtab = tail->owner->symtab;
	if (symtab->is_finished) {
		c->parser->known = symtab;
		return 0;
	}
	symtab->row_bytes += row_bytes;
	return kmapx_symtab_add(symtab, entry, name, name_size);
}

int kmapx_row_parse(struct kmapx_row_parser *parser, enum kmapx_table table,
		    struct kmapx_lines *lines, struct kmapx_error *error)
{
	static int (*const parse[])(struct cursor *) = { parse_module, parse_region, parse_section,
							 parse_symbol };
	struct cursor c = {
		.parser = parser,
		.draft = parser->draft,
		.schema = &kmapx_schemas[table],
		.rest = lines->text,
		.end = lines->text_end,
		.whole = lines->had_newline,
		.has_escapes = strchr(lines->text, '\\'),
		.error = error,
	};

	check_memory(&c, parse[table](&c) == 0);
	if (c.nr_missing)
		c.err = kmapx_fail(error, EINVAL,
				   "the row is cut short: %zu fields, where %s has %zu",
				   c.nr_taken - c.nr_missing, c.schema->name, c.schema->nr_columns);
	if (c.err)
		kmapx_lines_blame(lines, error);
	return c.err;
}
