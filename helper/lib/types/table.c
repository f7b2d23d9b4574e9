// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Types the core's variables by their names, from the table of declarations that kmapx ships.
 *
 * The table comes from other kernels, so each row is only a likely type. It is used if one symbol
 * alone has the name, this kernel's BTF has every type in it, and its size fits the symbol. A row
 * is "NAME SPELLING": docs/formats.md has the rest.
 */
#include <bpf/btf.h>

#include "target/target.h"
#include "types/spelling.h"
#include "walk/walk.h"

#define ROW_MAX 1024
/* make_type()'s format for sscanf() has this, less one. */
#define LENGTH_TEXT_MAX 64
#define ELEMENT_SIZE_MAX 64
#define COUNTED_ELEMENTS_MAX 256

struct table_reader {
	struct kmapx_types *types;
	const struct kmapx_type_index *index;
	struct kmapx_target *target;
	const struct kmapx_owner *core;
	/* The core's BTF, to which new types are added. */
	struct btf *btf;
	bool has_redzones;
	/* The untyped variables that no prefix has matched yet. */
	KMAPX_ARRAY(const struct kmapx_entry *) unmatched;
	bool has_met_prefix;
};

/* Returns how many elements of @variable come before the first that is all zeros, or 0. */
static uint64_t count_filled(const struct table_reader *r, const struct kmapx_entry *variable,
			     uint64_t element_size)
{
	static const uint8_t zeros[ELEMENT_SIZE_MAX];
	uint64_t room = variable->size / element_size;
	uint8_t element[ELEMENT_SIZE_MAX];
	struct kmapx_error ignored;

	if (element_size > sizeof(element) || room > COUNTED_ELEMENTS_MAX)
		return 0;
	if (kmapx_target_open_memory(r->target, &ignored))
		return 0;
	for (uint64_t count = 0; count < room; count++) {
		uint64_t address = variable->address + count * element_size;

		if (kmapx_target_read(r->target, address, element, element_size, &ignored))
			return 0;
		if (memcmp(element, zeros, element_size) == 0)
			return count;
	}
	return room;
}

/* @path is "ENUM.CONSTANT", or "STRUCT.MEMBER" for an array of that size. 0 means none. */
static uint64_t length_from_btf(const struct btf *btf, const char *path, uint64_t element_size)
{
	char tag[LENGTH_TEXT_MAX];
	int constant;

	snprintf(tag, sizeof(tag), "%.*s", (int)strcspn(path, "."), path);
	constant = kmapx_enumerator_find(btf, tag, path + strlen(tag) + 1);
	if (constant >= 0)
		return (uint64_t)constant;
	return kmapx_field_find(btf, path).size / element_size;
}

/*
 * Whether @variable lies in .bss, with fewer than @size bytes after it. But for KASAN's redzones,
 * all that is unnamed there aligns the next symbol, to at most the lowest bit of its address.
 */
static bool has_short_bss_padding(const struct table_reader *r, const struct kmapx_entry *variable,
				  uint64_t size)
{
	uint64_t next = variable->address + variable->size;
	bool is_in_bss = variable->type == 'b' || variable->type == 'B';

	return is_in_bss && !r->has_redzones && (next & -next) <= size;
}

/* Returns the length that @text, which stood between brackets, gives @variable; or 0 for none. */
static uint64_t length_of(const struct table_reader *r, const struct kmapx_entry *variable,
			  const char *text, uint64_t element_size)
{
	uint64_t room = variable->size / element_size;
	char *suffix;
	uint64_t length = strtoull(text, &suffix, 10);

	/* "N" holds for every kernel. */
	if (!*suffix)
		return length;
	if (strchr(text, '.'))
		return length_from_btf(r->types->base, text, element_size);

	/* "?", "N?" and "*" leave it to the symbol, where that tells. */
	if (kmapx_variable_has_known_size(variable) ||
	    has_short_bss_padding(r, variable, element_size))
		return room;
	if (*suffix == '*')
		return count_filled(r, variable, element_size);
	/* Arrays grow, so another kernel's N counts only where there is no room for more. */
	return length == room ? length : 0;
}

/* Variables become const over time. One that can be written to has not, in this kernel. */
static const char *without_false_const(const struct table_reader *r,
				       const struct kmapx_entry *variable, const char *spelling)
{
	const struct kmapx_region *region;

	if (!kmapx_starts_with(spelling, "const "))
		return spelling;
	region = kmapx_owner_region_at(r->core, variable->address);
	if (region && (region->kind == KMAPX_DATA || region->kind == KMAPX_RO_AFTER_INIT))
		return spelling + strlen("const ");
	return spelling;
}

/* Returns the id of the type that @spelling gives @variable, or a negative errno. */
static int make_type(struct table_reader *r, const struct kmapx_entry *variable,
		     const char *spelling)
{
	char length_text[LENGTH_TEXT_MAX];
	int64_t element_size;
	uint64_t length;
	int element, used = 0;

	if (*spelling != '[')
		return kmapx_spelling_parse(r->index, r->btf, KMAPX_SPELLING_BASE_ONLY,
					    without_false_const(r, variable, spelling));

	if (sscanf(spelling, "[%63[^]]] %n", length_text, &used) != 1 || !used)
		return -ENOENT;
	element = make_type(r, variable, spelling + used);
	if (element < 0)
		return element;
	element_size = btf__resolve_size(r->btf, element);
	if (element_size <= 0 || (uint64_t)element_size > variable->size)
		return -ENOENT;

	length = length_of(r, variable, length_text, element_size);
	/* Only a whole array's size can bear out the lengths of its inner dimensions. */
	if (!length && spelling[used] == '[')
		return -ENOENT;
	return btf__add_array(r->btf, element, element, (uint32_t)length);
}

/* clang stores a static integer that only ever has two values as one byte, which says which. */
static bool may_be_shrunk(const struct table_reader *r, const struct kmapx_entry *variable, int id)
{
	const struct btf_type *type = btf__type_by_id(r->btf, btf__resolve_type(r->btf, id));

	if (!r->types->is_by_clang || kmapx_variable_has_known_size(variable) ||
	    kmapx_entry_is_global(variable))
		return false;
	if (!type || !(btf_is_int(type) || btf_is_any_enum(type)) || type->size == 1)
		return false;
	return !kmapx_is_exported(r->core, kmapx_entry_name(r->core, variable));
}

/* Gives @variable the type with @spelling, if it has none and that fits. Returns 0 or -ENOMEM. */
static int apply_type(struct table_reader *r, const struct kmapx_entry *variable,
		      const char *spelling, bool must_fill)
{
	uint32_t *type = kmapx_type_of(r->types, r->core, variable);
	int id;

	if (*type)
		return 0;
	id = make_type(r, variable, spelling);
	if (id <= 0)
		return id == -ENOMEM ? id : 0;

	if (kmapx_variable_has_known_size(variable))
		must_fill = true;
	if (kmapx_type_fits(r->btf, id, variable, must_fill) && !may_be_shrunk(r, variable, id))
		*type = (uint32_t)id;
	return 0;
}

/* Returns 0 or -ENOMEM. */
static int list_untyped(struct table_reader *r)
{
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &r->core->symtab->entries) {
		if (!kmapx_entry_is_variable(entry) || *kmapx_type_of(r->types, r->core, entry))
			continue;
		if (kmapx_array_push(&r->unmatched, entry))
			return -ENOMEM;
	}
	return 0;
}

/*
 * A prefix says less than a name, so the type must fill the symbol, and only the first prefix that
 * a name has counts. Returns 0 or -ENOMEM.
 */
static int apply_to_prefix(struct table_reader *r, const char *prefix, const char *spelling)
{
	size_t nr_left = 0;

	if (!r->has_met_prefix && list_untyped(r))
		return -ENOMEM;
	r->has_met_prefix = true;

	for (size_t i = 0; i < r->unmatched.count; i++) {
		const struct kmapx_entry *variable = r->unmatched.at[i];
		const char *name = kmapx_entry_name(r->core, variable);

		if (!kmapx_starts_with(name, prefix)) {
			r->unmatched.at[nr_left++] = variable;
			continue;
		}
		/* A function's static, such as "event_id.3", is not one that a macro has named. */
		if (strchr(name, '.') || !kmapx_only_variable(r->core, name, false))
			continue;
		if (apply_type(r, variable, spelling, true))
			return -ENOMEM;
	}
	r->unmatched.count = nr_left;
	return 0;
}

/* Cuts up @row. Returns 0 or -ENOMEM. */
static int apply_row(struct table_reader *r, char *row)
{
	const struct kmapx_entry *variable;
	char *name = strsep(&row, " ");
	char *star = strchr(name, '*');

	if (!row)
		return 0;
	if (star) {
		*star = '\0';
		return apply_to_prefix(r, name, row);
	}
	variable = kmapx_only_variable(r->core, name, false);
	return variable ? apply_type(r, variable, row, false) : 0;
}

int kmapx_types_from_table(struct kmapx_types *types, const struct kmapx_type_index *index,
			   struct kmapx_target *target, const char *table)
{
	struct table_reader r = { .types = types, .index = index, .target = target };
	int err = 0;

	r.core = kmapx_core(types->snap);
	r.btf = kmapx_btf_of(types, r.core);
	r.has_redzones = kmapx_core_entry(types->snap, "__asan_register_globals");

	while (*table && !err) {
		size_t length = (size_t)(strchrnul(table, '\n') - table);
		char row[ROW_MAX];

		if (length < sizeof(row)) {
			memcpy(row, table, length);
			row[length] = '\0';
			err = apply_row(&r, row);
		}
		table += length + (table[length] == '\n');
	}
	free((void *)r.unmatched.at);
	return err;
}
