// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "source/lines.h"
#include "table/rows.h"
#include "table/schema.h"

/* Takes fields one after another, and keeps the first error. */
struct cursor {
	struct kmapx_row_parser *parser;
	struct kmapx_map *map;
	const struct kmapx_schema *schema;
	char *fields[KMAPX_COLUMNS_MAX];
	size_t next;
	bool whole, has_escapes;
	int err;
	struct kmapx_error *error;
};

static void reject(struct cursor *c, const char *problem)
{
	if (!c->err)
		c->err = kmapx_fail(c->error, EINVAL, "%s '%.80s' %s",
				    c->schema->columns[c->next - 1].name, c->fields[c->next - 1],
				    problem);
}

static void check_memory(struct cursor *c, bool enough)
{
	if (!enough && !c->err)
		c->err = kmapx_fail_memory(c->error);
}

static bool take_dash(struct cursor *c)
{
	bool dash = strcmp(c->fields[c->next], "-") == 0;

	c->next += dash;
	return dash;
}

static uint64_t highest_address(const struct cursor *c)
{
	return c->map->kernel.bits == 32 ? UINT32_MAX : UINT64_MAX;
}

static uint64_t take_hex(struct cursor *c)
{
	const char *text = c->fields[c->next++];
	uint64_t value = 0;

	if (!kmapx_has_hex_prefix(text) || !kmapx_parse_hex(text, &value))
		reject(c, "is not a hex number with 0x");
	else if (value > highest_address(c))
		reject(c, "is too big for a 32-bit kernel");
	return value;
}

static uint64_t take_size(struct cursor *c, uint64_t start)
{
	uint64_t size = take_hex(c);

	if (size && size - 1 > highest_address(c) - start)
		reject(c, "runs past the end of the address space");
	return size;
}

static char *take_text(struct cursor *c)
{
	char *text = c->fields[c->next++];

	if (c->has_escapes && !kmapx_name_unescape(text))
		reject(c, "has a backslash that is not an octal escape");
	return text;
}

static const char *take_name(struct cursor *c)
{
	const char *name = kmapx_map_string(c->map, take_text(c));

	check_memory(c, name);
	return name;
}

static uint8_t take_word(struct cursor *c, enum kmapx_word first, enum kmapx_word last)
{
	uint8_t *previous = &c->parser->last_words[c->next];
	const char *text = take_text(c);
	int word = *previous;

	if (word < (int)first || word > (int)last ||
	    strcmp(text, kmapx_map_word_text(c->map, *previous)) != 0)
		word = kmapx_map_word(c->map, text, first, last);
	*previous = (uint8_t)word;
	if (word == -E2BIG)
		reject(c, "is one unknown word too many");
	check_memory(c, word >= 0);
	return (uint8_t)word;
}

static uint8_t take_basis(struct cursor *c)
{
	uint8_t basis = take_word(c, KMAPX_BASIS_ELF, KMAPX_BASIS_NONE);

	if (basis < KMAPX_NR_WORDS)
		return basis;
	if (!c->whole)
		reject(c, "is cut short");
	return KMAPX_BASIS_GAP;
}

/* Never NULL: after an error it is vmlinux. */
static struct kmapx_owner *take_owner(struct cursor *c)
{
	struct kmapx_owner *owner = c->parser->last_owner;
	const char *raw = c->fields[c->next], *name;
	enum kmapx_owner_class class = KMAPX_OWNER_MODULE;

	if (raw[0] == '[')
		class = KMAPX_OWNER_PSEUDO;
	else if (strcmp(raw, "vmlinux") == 0)
		class = KMAPX_OWNER_VMLINUX;
	name = take_text(c);
	if (!owner || owner->class != class || strcmp(owner->name, name) != 0)
		owner = kmapx_map_owner(c->map, class, name);
	check_memory(c, owner);
	c->parser->last_owner = owner;
	return owner ? owner : c->map->owners.at[0];
}

static void take_build_id(struct cursor *c, struct kmapx_build_id *id)
{
	if (!kmapx_build_id_parse(c->fields[c->next++], id))
		reject(c, "is not up to 20 bytes in hex");
	else if (!c->whole && id->size && id->size != KMAPX_BUILD_ID_MAX)
		reject(c, "is cut short");
}

static int parse_module(struct cursor *c)
{
	struct kmapx_owner *module = take_owner(c);

	if (module->class != KMAPX_OWNER_MODULE)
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
	} else if (strcmp(c->fields[c->next++], "-") != 0) {
		reject(c, "has no text_start");
	}
	module->has_core_size = !take_dash(c);
	if (module->has_core_size)
		module->core_size = take_hex(c);
	module->state = take_word(c, KMAPX_LOADING, KMAPX_UNLOADING);
	module->has_load_id = !take_dash(c);
	if (module->has_load_id && !kmapx_parse_decimal(c->fields[c->next++], &module->load_id))
		reject(c, "is not a decimal number");
	take_build_id(c, &module->build_id);
	return kmapx_array_push(&c->map->modules, module);
}

static int parse_region(struct cursor *c)
{
	struct kmapx_region region;

	region.owner = take_owner(c);
	region.kind = take_word(c, KMAPX_TEXT, KMAPX_PERCPU);
	region.start = take_hex(c);
	region.size = take_size(c, region.start);
	return kmapx_array_push(&c->map->regions, region);
}

static int parse_section(struct cursor *c)
{
	struct kmapx_section section;

	section.owner = take_owner(c);
	section.name = take_name(c);
	section.start = take_hex(c);
	section.size = take_size(c, section.start);
	section.basis = take_basis(c);
	return kmapx_array_push(&c->map->sections, section);
}

static int parse_symbol(struct cursor *c)
{
	struct kmapx_symbol symbol;
	const char *type;

	symbol.address = take_hex(c);
	symbol.size = take_size(c, symbol.address);
	type = take_text(c);
	if (type[1])
		reject(c, "is not one letter");
	symbol.type = type[0];
	symbol.name = take_name(c);
	symbol.owner = take_owner(c)->index;
	symbol.kind = take_word(c, KMAPX_PERCPU, KMAPX_FREED);
	symbol.basis = take_basis(c);
	return kmapx_array_push(&c->map->symbols, symbol);
}

int kmapx_row_parse(struct kmapx_row_parser *parser, enum kmapx_table table, char *line, bool whole,
		    struct kmapx_error *error)
{
	static int (*const parse[])(struct cursor *) = { parse_module, parse_region, parse_section,
							 parse_symbol };
	struct cursor c = {
		.parser = parser,
		.map = parser->map,
		.schema = &kmapx_schemas[table],
		.whole = whole,
		.has_escapes = strchr(line, '\\'),
		.error = error,
	};
	size_t count = kmapx_split(line, c.fields, c.schema->nr_columns);

	if (count < c.schema->nr_columns)
		return kmapx_fail(error, EINVAL,
				  "the row is cut short: %zu fields, where %s has %zu", count,
				  c.schema->name, c.schema->nr_columns);
	check_memory(&c, parse[table](&c) == 0);
	return c.err;
}
