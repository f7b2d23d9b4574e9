// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns BTF into DWARF, for debuggers and for "perf probe".
 *
 * All the types go into one unit, because a module's types refer to the core's. Each owner numbers
 * its own types from the end of the base BTF, so the label of a type's DIE is its id, moved up past
 * the types of the owners before its own.
 */
#include <dwarf.h>

#include "elf/kernel.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
/* No types can have been read. */
void kmapx_image_add_types(struct kmapx_image *image, const struct kmapx_types *types,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only,
			   const bool *has_unique_tag)
{
}
#else
#include "elf/converter.h"

/* A kernel has a little less .debug_info than this for each of its types, in bytes. */
#define DWARF_PER_TYPE 64

/* Returns the DW_ATE_* of an integer or a float. */
static unsigned int encoding_of(const struct converter *c, const struct btf_type *type)
{
	const char *name = name_at(c, type->name_off);
	bool is_char = type->size == 1 && name && strstr(name, "char");

	if (btf_is_float(type))
		return DW_ATE_float;
	if (btf_int_encoding(type) & BTF_INT_BOOL)
		return DW_ATE_boolean;
	if (btf_int_encoding(type) & BTF_INT_SIGNED)
		return is_char ? DW_ATE_signed_char : DW_ATE_signed;
	if (!is_char)
		return DW_ATE_unsigned;

	/* Older releases of pahole mark no kind of char as signed. */
	if (strcmp(name, "signed char") == 0)
		return DW_ATE_signed_char;
	if (strcmp(name, "char") == 0 && c->types->char_is_signed)
		return DW_ATE_signed_char;
	return DW_ATE_unsigned_char;
}

static void put_base_type(struct converter *c, const struct btf_type *type)
{
	begin_named(c, DW_TAG_base_type, type->name_off, false);
	kmapx_die_unsigned(c->dwarf, DW_AT_byte_size, type->size);
	kmapx_die_unsigned(c->dwarf, DW_AT_encoding, encoding_of(c, type));
}

/* Writes a pointer, a typedef or a qualifier. */
static void put_modifier(struct converter *c, const struct btf_type *type, uint8_t tag)
{
	kmapx_die_begin(c->dwarf, tag, false);
	if (tag == DW_TAG_typedef)
		kmapx_die_string(c->dwarf, DW_AT_name, name_at(c, type->name_off));
	else if (tag == DW_TAG_pointer_type)
		kmapx_die_unsigned(c->dwarf, DW_AT_byte_size, c->types->snap->kernel.bits / 8);
	refer_to_type(c, type->type);
}

static void put_array(struct converter *c, const struct btf_array *array)
{
	kmapx_die_begin(c->dwarf, DW_TAG_array_type, true);
	refer_to_type(c, array->type);

	kmapx_die_begin(c->dwarf, DW_TAG_subrange_type, false);
	/* In BTF, an array with no length has 0 elements. */
	if (array->nelems)
		kmapx_die_unsigned(c->dwarf, DW_AT_count, array->nelems);
	kmapx_die_end_children(c->dwarf);
}

/* Writes a type whose name alone is known. */
static void put_declaration(struct converter *c, const struct btf_type *type, uint8_t tag)
{
	begin_named(c, tag, type->name_off, false);
	kmapx_die_flag(c->dwarf, DW_AT_declaration);
}

static void put_member(struct converter *c, const struct btf_type *outer, uint32_t index)
{
	const struct btf_member *member = &btf_members(outer)[index];
	const struct btf_type *type = type_by_id(c, member->type);
	uint32_t bit_offset = btf_member_bit_offset(outer, index);
	uint32_t bit_size = btf_member_bitfield_size(outer, index);

	/* BTF's older way to give a bitfield is an integer type of that width. */
	if (!bit_size && type && btf_is_int(type) && btf_int_bits(type) != 8 * type->size) {
		bit_size = btf_int_bits(type);
		bit_offset += btf_int_offset(type);
	}

	begin_named(c, DW_TAG_member, member->name_off, false);
	refer_to_type(c, member->type);
	if (bit_size) {
		kmapx_die_unsigned(c->dwarf, DW_AT_bit_size, bit_size);
		kmapx_die_unsigned(c->dwarf, DW_AT_data_bit_offset, bit_offset);
	} else {
		kmapx_die_unsigned(c->dwarf, DW_AT_data_member_location, bit_offset / 8);
	}
}

/* Writes a struct or a union. */
static void put_composite(struct converter *c, const struct btf_type *type, uint8_t tag)
{
	uint32_t nr_members = btf_vlen(type);

	begin_named(c, tag, type->name_off, nr_members > 0);
	kmapx_die_unsigned(c->dwarf, DW_AT_byte_size, type->size);
	for (uint32_t i = 0; i < nr_members; i++)
		put_member(c, type, i);
	if (nr_members)
		kmapx_die_end_children(c->dwarf);
}

static void put_enumerator(struct converter *c, const struct btf_type *type, uint32_t index)
{
	bool is_signed = btf_kflag(type);
	uint32_t name_off;
	uint64_t value;

	if (btf_is_enum(type)) {
		int32_t narrow = btf_enum(type)[index].val;

		name_off = btf_enum(type)[index].name_off;
		value = is_signed ? (uint64_t)narrow : (uint32_t)narrow;
	} else {
		name_off = btf_enum64(type)[index].name_off;
		value = btf_enum64_value(&btf_enum64(type)[index]);
	}

	begin_named(c, DW_TAG_enumerator, name_off, false);
	if (is_signed)
		kmapx_die_signed(c->dwarf, DW_AT_const_value, (int64_t)value);
	else
		kmapx_die_unsigned(c->dwarf, DW_AT_const_value, value);
}

static void put_enum(struct converter *c, const struct btf_type *type)
{
	unsigned int encoding = btf_kflag(type) ? DW_ATE_signed : DW_ATE_unsigned;

	/* BTF declares an enum by giving it no values. */
	if (!btf_vlen(type)) {
		put_declaration(c, type, DW_TAG_enumeration_type);
		return;
	}
	begin_named(c, DW_TAG_enumeration_type, type->name_off, true);
	kmapx_die_unsigned(c->dwarf, DW_AT_byte_size, type->size);
	kmapx_die_unsigned(c->dwarf, DW_AT_encoding, encoding);
	for (uint32_t i = 0; i < btf_vlen(type); i++)
		put_enumerator(c, type, i);
	kmapx_die_end_children(c->dwarf);
}

static void put_btf_type(struct converter *c, uint32_t id)
{
	const struct btf_type *type = type_by_id(c, id);

	switch (btf_kind(type)) {
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
		put_base_type(c, type);
		break;
	case BTF_KIND_PTR:
		put_modifier(c, type, DW_TAG_pointer_type);
		break;
	case BTF_KIND_TYPEDEF:
		put_modifier(c, type, DW_TAG_typedef);
		break;
	case BTF_KIND_VOLATILE:
		put_modifier(c, type, DW_TAG_volatile_type);
		break;
	case BTF_KIND_CONST:
		put_modifier(c, type, DW_TAG_const_type);
		break;
	case BTF_KIND_RESTRICT:
		put_modifier(c, type, DW_TAG_restrict_type);
		break;
	case BTF_KIND_ARRAY:
		put_array(c, btf_array(type));
		break;
	case BTF_KIND_STRUCT:
		put_composite(c, type, DW_TAG_structure_type);
		break;
	case BTF_KIND_UNION:
		put_composite(c, type, DW_TAG_union_type);
		break;
	case BTF_KIND_FWD:
		put_declaration(c, type,
				btf_kflag(type) ? DW_TAG_union_type : DW_TAG_structure_type);
		break;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		put_enum(c, type);
		break;
	case BTF_KIND_FUNC_PROTO:
		kmapx_die_begin(c->dwarf, DW_TAG_subroutine_type, btf_vlen(type) > 0);
		put_prototype(c, type);
		break;
	case BTF_KIND_FUNC:
		put_function(c, id);
		break;
	default:
		break;
	}
}

/* Writes the current owner's global variables, or its static ones, as far as they have types. */
static void put_variables(struct converter *c, bool are_global)
{
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &c->owner->symtab->entries) {
		uint32_t id = *kmapx_type_of(c->types, c->owner, symbol);

		if (!id || kmapx_entry_is_global(symbol) != are_global)
			continue;
		kmapx_die_begin_named(c->dwarf, DW_TAG_variable, false,
				      kmapx_entry_name(c->owner, symbol));
		if (are_global)
			kmapx_die_flag(c->dwarf, DW_AT_external);
		refer_to_type(c, id);
		kmapx_die_location(c->dwarf, symbol->address);
	}
}

static void put_owner(struct converter *c, const struct kmapx_owner *owner)
{
	const struct btf *btf = kmapx_btf_of(c->types, owner);
	uint32_t first_id = kmapx_types_first_id(c->types, owner);
	uint32_t end_id = btf__type_cnt(btf);

	c->owner = owner;
	c->btf = btf;
	count_prototypes(c, first_id, end_id);
	for (uint32_t id = first_id; id < end_id; id++) {
		kmapx_dwarf_label(c->dwarf, label_of(c, id));
		put_btf_type(c, id);
	}
	/* Debuggers take the first of a name, so the globals go before the statics. */
	put_variables(c, true);
	put_variables(c, false);
	c->label_shift += end_id - c->first_own_id;
}

/* Writes as little of the base BTF as the file of @module alone needs. See module_types.c. */
static void put_needed_base_types(struct converter *c, const struct kmapx_owner *module,
				  const bool *has_unique_tag)
{
	struct type_ids needed;
	const uint32_t *id;

	c->owner = module;
	c->btf = kmapx_btf_of(c->types, module);
	needed = find_needed_base_types(c, has_unique_tag);
	kmapx_array_for_each(id, &needed) {
		const struct btf_type *type = type_by_id(c, *id);

		kmapx_dwarf_label(c->dwarf, *id);
		if (!has_unique_tag[*id])
			put_btf_type(c, *id);
		else if (btf_is_struct(type))
			put_declaration(c, type, DW_TAG_structure_type);
		else if (btf_is_union(type))
			put_declaration(c, type, DW_TAG_union_type);
		else
			put_declaration(c, type, DW_TAG_enumeration_type);
	}
	free(needed.at);
}

static void add_raw_btf(struct kmapx_image *image, const struct btf *btf)
{
	struct kmapx_image_section section = { .type = SHT_PROGBITS };
	uint32_t size = 0;

	section.borrowed = btf__raw_data(btf, &size);
	section.size = size;
	xcheck(!section.borrowed);
	kmapx_image_add_section(image, ".BTF", section);
}

/* Reads a member of the struct btf_header that starts @raw. */
#define header_field(raw, member, big_endian) \
	kmapx_load((raw) + offsetof(struct btf_header, member), sizeof(uint32_t), big_endian)

static void fill_base_table(struct base_table *table, const struct btf *base)
{
	bool big_endian = btf__endianness(base) == BTF_BIG_ENDIAN;
	uint32_t size;
	const char *raw = btf__raw_data(base, &size);

	xcheck(!raw);
	table->names = raw + header_field(raw, hdr_len, big_endian) +
		       header_field(raw, str_off, big_endian);
	table->names_size = (uint32_t)header_field(raw, str_len, big_endian);
	table->nr_types = btf__type_cnt(base);
	table->types = (const struct btf_type **)xcalloc(table->nr_types, sizeof(*table->types));
	for (uint32_t id = 0; id < table->nr_types; id++)
		table->types[id] = btf__type_by_id(base, id);
}

static bool has_functions(const struct kmapx_snapshot *snap)
{
	const struct kmapx_entry *symbol;

	for (size_t i = 0; i < snap->owners.count; i++)
		kmapx_array_for_each(symbol, &snap->owners.at[i]->symtab->entries)
			if (symbol->kind == KMAPX_FUNC)
				return true;
	return false;
}

void kmapx_image_add_types(struct kmapx_image *image, const struct kmapx_types *types,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only,
			   const bool *has_unique_tag)
{
	const struct kmapx_snapshot *snap = types->snap;
	/* A reduced vmlinux must have none, or kmapx-perf would take it for a whole one. */
	bool has_line_table = has_functions(snap);
	/* Id 0 is void, which even an empty BTF has. */
	bool has_base_btf = btf__type_cnt(types->base) > 1;
	struct converter c = { .types = types, .only = only, .unwind = unwind };
	size_t nr_labels = btf__type_cnt(types->base);

	c.first_own_id = btf__type_cnt(types->base);
	for (size_t i = 0; i < snap->owners.count; i++)
		nr_labels += btf__type_cnt(types->owners[i].btf) - c.first_own_id;
	c.functions = xcalloc(snap->nr_symbols, sizeof(*c.functions));
	c.function_symbols = xcalloc(nr_labels, sizeof(*c.function_symbols));
	call_cache_init(&c.calls, types);
	c.dwarf = kmapx_dwarf_writer_create(image, nr_labels, nr_labels * DWARF_PER_TYPE);

	begin_compile_unit(&c, has_line_table);
	if (only && !kmapx_owner_is_core(only))
		put_needed_base_types(&c, only, has_unique_tag);
	else
		fill_base_table(&c.base, types->base);
	for (size_t i = 0; i < snap->owners.count; i++)
		if (!only || snap->owners.at[i] == only)
			put_owner(&c, snap->owners.at[i]);
	kmapx_die_end_children(c.dwarf);
	if (!only)
		put_probe_points(&c, kmapx_core(snap));
	kmapx_dwarf_writer_finish(c.dwarf);
	free((void *)c.base.types);
	free(c.functions);
	free(c.function_symbols);
	call_cache_deinit(&c.calls);
	kmapx_bytes_deinit(&c.expression);

	if (has_line_table)
		add_line_table(image);
	if (has_base_btf && !only)
		add_raw_btf(image, types->base);
}
#endif
