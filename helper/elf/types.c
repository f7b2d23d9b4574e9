// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns BTF into DWARF. All the types go into one unit, because a module's types refer to the
 * core's. A type's label is its id, moved up past the owners before its own.
 */
#include "elf/types.h"
#include "elf/probe_points.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
/* No types can have been read. */
void kmapx_types_add(struct kmapx_image *image, const struct kmapx_types *types,
		     const struct kmapx_owner *only)
{
}
#else
#include <bpf/btf.h>

struct converter {
	struct kmapx_unit unit;
	struct kmapx_image *image;
	const struct kmapx_owner *only;
	const struct kmapx_types *types;
	/* The owner in hand, its first own id, and what to add to its own ids. */
	const struct kmapx_owner *owner;
	const struct btf *btf;
	uint32_t first_id, shift;
	/* For each function: the id that describes it, 0 for none, or AMBIGUOUS. */
	uint32_t *claims;
	/* For each of the core's symbols: whether it has been written as a function. */
	bool *is_described;
};

#define AMBIGUOUS UINT32_MAX

static bool wants_symbols(const struct converter *c)
{
	return !c->only || c->only == c->owner;
}

static const char *name_of(const struct converter *c, uint32_t offset)
{
	return btf__name_by_offset(c->btf, offset);
}

static uint32_t label_of(const struct converter *c, uint32_t id)
{
	return id < c->first_id ? id : id + c->shift;
}

/* void has no entry, and tags such as __user mean nothing to a debugger. */
static void put_type(struct converter *c, uint32_t id)
{
	const struct btf_type *type;

	while ((type = btf__type_by_id(c->btf, id)) && btf_is_type_tag(type))
		id = type->type;
	if (id && type)
		kmapx_die_reference(&c->unit, DW_AT_type, label_of(c, id));
}

static void put_number(struct converter *c, uint8_t attribute, uint64_t value)
{
	kmapx_die_number(&c->unit, attribute, DW_FORM_udata, value);
}

static void put_flag(struct converter *c, uint8_t attribute)
{
	kmapx_die_number(&c->unit, attribute, DW_FORM_flag_present, 1);
}

static void begin(struct converter *c, uint8_t tag, uint32_t name, bool has_children)
{
	kmapx_die_begin(&c->unit, tag, has_children);
	kmapx_die_string(&c->unit, DW_AT_name, name_of(c, name));
}

static unsigned int encoding_of(const struct converter *c, const struct btf_type *type)
{
	bool is_signed = btf_is_int(type) && (btf_int_encoding(type) & BTF_INT_SIGNED);
	const char *name = name_of(c, type->name_off);

	if (btf_is_float(type))
		return DW_ATE_float;
	if (btf_int_encoding(type) & BTF_INT_BOOL)
		return DW_ATE_boolean;
	if (type->size != 1 || !name || !strstr(name, "char"))
		return is_signed ? DW_ATE_signed : DW_ATE_unsigned;
	/* Older releases of pahole mark no kind of char as signed. */
	if (strcmp(name, "signed char") == 0 ||
	    (strcmp(name, "char") == 0 && c->types->char_is_signed))
		is_signed = true;
	return is_signed ? DW_ATE_signed_char : DW_ATE_unsigned_char;
}

static void put_base(struct converter *c, const struct btf_type *type)
{
	begin(c, DW_TAG_base_type, type->name_off, false);
	put_number(c, DW_AT_byte_size, type->size);
	put_number(c, DW_AT_encoding, encoding_of(c, type));
	kmapx_die_end(&c->unit);
}

static void put_derived(struct converter *c, const struct btf_type *type, uint8_t tag)
{
	begin(c, tag, tag == DW_TAG_typedef ? type->name_off : 0, false);
	if (tag == DW_TAG_pointer_type)
		put_number(c, DW_AT_byte_size, c->unit.address_size);
	put_type(c, type->type);
	kmapx_die_end(&c->unit);
}

static void put_array(struct converter *c, const struct btf_array *array)
{
	begin(c, DW_TAG_array_type, 0, true);
	put_type(c, array->type);
	kmapx_die_end(&c->unit);
	begin(c, DW_TAG_subrange_type, 0, false);
	/* In BTF, an array with no length has 0 elements. */
	if (array->nelems)
		put_number(c, DW_AT_count, array->nelems);
	kmapx_die_end(&c->unit);
	kmapx_die_end_children(&c->unit);
}

static void put_member(struct converter *c, const struct btf_type *type, uint32_t index)
{
	const struct btf_member *member = &btf_members(type)[index];
	const struct btf_type *own = btf__type_by_id(c->btf, member->type);
	uint32_t offset = btf_member_bit_offset(type, index),
		 bits = btf_member_bitfield_size(type, index);

	/* The older way to give a bitfield is an integer type of that width. */
	if (!bits && own && btf_is_int(own) && btf_int_bits(own) != 8 * own->size) {
		bits = btf_int_bits(own);
		offset += btf_int_offset(own);
	}
	begin(c, DW_TAG_member, member->name_off, false);
	put_type(c, member->type);
	if (bits) {
		put_number(c, DW_AT_bit_size, bits);
		put_number(c, DW_AT_data_bit_offset, offset);
	} else {
		put_number(c, DW_AT_data_member_location, offset / 8);
	}
	kmapx_die_end(&c->unit);
}

static void put_enumerator(struct converter *c, const struct btf_type *type, uint32_t index)
{
	bool is_signed = btf_kflag(type);
	uint64_t value;

	if (btf_is_enum(type)) {
		const struct btf_enum *entry = &btf_enum(type)[index];

		begin(c, DW_TAG_enumerator, entry->name_off, false);
		value = is_signed ? (uint64_t)entry->val : (uint32_t)entry->val;
	} else {
		begin(c, DW_TAG_enumerator, btf_enum64(type)[index].name_off, false);
		value = btf_enum64_value(&btf_enum64(type)[index]);
	}
	kmapx_die_number(&c->unit, DW_AT_const_value, is_signed ? DW_FORM_sdata : DW_FORM_udata,
			 value);
	kmapx_die_end(&c->unit);
}

static void put_aggregate(struct converter *c, const struct btf_type *type, uint8_t tag)
{
	bool is_enum = tag == DW_TAG_enumeration_type;
	uint32_t count = btf_is_fwd(type) ? 0 : btf_vlen(type);

	begin(c, tag, type->name_off, count);
	if (btf_is_fwd(type) || (is_enum && !count))
		put_flag(c, DW_AT_declaration);
	else
		put_number(c, DW_AT_byte_size, type->size);
	if (is_enum && count)
		put_number(c, DW_AT_encoding, btf_kflag(type) ? DW_ATE_signed : DW_ATE_unsigned);
	kmapx_die_end(&c->unit);
	for (uint32_t i = 0; i < count; i++)
		(is_enum ? put_enumerator : put_member)(c, type, i);
	if (count)
		kmapx_die_end_children(&c->unit);
}

/*
 * Ends an entry that has children if @prototype has parameters. Where they are
 * kept is not known.
 */
static void end_with_prototype(struct converter *c, const struct btf_type *prototype)
{
	put_flag(c, DW_AT_prototyped);
	put_type(c, prototype->type);
	kmapx_die_end(&c->unit);
	for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];

		begin(c, parameter->type ? DW_TAG_formal_parameter : DW_TAG_unspecified_parameters,
		      parameter->name_off, false);
		put_type(c, parameter->type);
		kmapx_die_end(&c->unit);
	}
	if (btf_vlen(prototype))
		kmapx_die_end_children(&c->unit);
}

/* BTF has only names. One that two symbols have tells nothing about either. */
static const struct kmapx_entry *symbol_of(const struct converter *c, const struct btf_type *type)
{
	const char *name = btf_is_func(type) && wants_symbols(c) ? name_of(c, type->name_off) :
								   NULL;
	const struct kmapx_entry *found = name ? kmapx_only_entry(c->owner, name) : NULL;

	return found && found->kind == KMAPX_FUNC && found->size ? found : NULL;
}

static uint32_t *claim_on(const struct converter *c, const struct kmapx_entry *symbol)
{
	return &c->claims[c->owner->nr_symbols_before +
			  (size_t)(symbol - c->owner->symtab->entries.at)];
}

static void put_function(struct converter *c, const struct btf_type *type)
{
	const struct btf_type *prototype = btf__type_by_id(c->btf, type->type);
	const struct kmapx_entry *symbol = symbol_of(c, type);

	if (!symbol || *claim_on(c, symbol) == AMBIGUOUS || !prototype ||
	    !btf_is_func_proto(prototype))
		return;
	begin(c, DW_TAG_subprogram, type->name_off, btf_vlen(prototype));
	put_flag(c, DW_AT_external);
	kmapx_die_function_place(&c->unit, c->image, symbol);
	if (kmapx_owner_is_core(c->owner))
		c->is_described[symbol - c->owner->symtab->entries.at] = true;
	end_with_prototype(c, prototype);
}

/* Debuggers take the first of a name, so the global variables are written before the statics. */
static void put_variables(struct converter *c, bool are_global)
{
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &c->owner->symtab->entries) {
		if (!*kmapx_type_of(c->types, c->owner, symbol) ||
		    kmapx_entry_is_global(symbol) != are_global)
			continue;
		kmapx_die_begin(&c->unit, DW_TAG_variable, false);
		kmapx_die_string(&c->unit, DW_AT_name, kmapx_entry_name(c->owner, symbol));
		if (are_global)
			put_flag(c, DW_AT_external);
		put_type(c, *kmapx_type_of(c->types, c->owner, symbol));
		kmapx_die_location(&c->unit, kmapx_image_place(c->image, symbol->address));
		kmapx_die_end(&c->unit);
	}
}

static void put_entry(struct converter *c, const struct btf_type *type)
{
	switch (btf_kind(type)) {
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
		put_base(c, type);
		break;
	case BTF_KIND_PTR:
		put_derived(c, type, DW_TAG_pointer_type);
		break;
	case BTF_KIND_TYPEDEF:
		put_derived(c, type, DW_TAG_typedef);
		break;
	case BTF_KIND_VOLATILE:
		put_derived(c, type, DW_TAG_volatile_type);
		break;
	case BTF_KIND_CONST:
		put_derived(c, type, DW_TAG_const_type);
		break;
	case BTF_KIND_RESTRICT:
		put_derived(c, type, DW_TAG_restrict_type);
		break;
	case BTF_KIND_ARRAY:
		put_array(c, btf_array(type));
		break;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		put_aggregate(c, type,
			      btf_is_union(type) || (btf_is_fwd(type) && btf_kflag(type)) ?
				      DW_TAG_union_type :
				      DW_TAG_structure_type);
		break;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		put_aggregate(c, type, DW_TAG_enumeration_type);
		break;
	case BTF_KIND_FUNC_PROTO:
		begin(c, DW_TAG_subroutine_type, 0, btf_vlen(type));
		end_with_prototype(c, type);
		break;
	case BTF_KIND_FUNC:
		put_function(c, type);
		break;
	default:
		break;
	}
}

/* The core's include the base. */
static void put_owner(struct converter *c)
{
	uint32_t first = kmapx_owner_is_core(c->owner) ? 1 : c->first_id,
		 end = btf__type_cnt(c->btf);

	for (uint32_t id = first; id < end; id++) {
		const struct kmapx_entry *symbol = symbol_of(c, btf__type_by_id(c->btf, id));

		if (symbol)
			*claim_on(c, symbol) = *claim_on(c, symbol) ? AMBIGUOUS : id;
	}
	for (uint32_t id = first; id < end; id++) {
		kmapx_unit_label(&c->unit, label_of(c, id));
		put_entry(c, btf__type_by_id(c->btf, id));
	}
	if (wants_symbols(c)) {
		put_variables(c, true);
		put_variables(c, false);
	}
}

static void add_raw_btf(struct kmapx_image *image, const struct btf *btf)
{
	struct kmapx_image_section section = { .type = SHT_PROGBITS };
	uint32_t size = 0;
	const void *bytes = btf__raw_data(btf, &size);

	section.contents.failed = !bytes;
	kmapx_bytes_put(&section.contents, bytes, size);
	kmapx_image_add_section(image, ".BTF", section);
}

/* A reduced vmlinux has none. With a line table, kmapx-perf would take it for a whole one. */
static bool has_functions(const struct kmapx_snapshot *snap)
{
	const struct kmapx_entry *symbol;

	for (size_t i = 0; i < snap->owners.count; i++)
		kmapx_array_for_each(symbol, &snap->owners.at[i]->symtab->entries)
			if (symbol->kind == KMAPX_FUNC)
				return true;
	return false;
}

static void convert(struct converter *c, const struct kmapx_snapshot *snap)
{
	size_t nr_labels = c->first_id = btf__type_cnt(c->types->base);

	for (size_t i = 0; i < snap->owners.count; i++)
		nr_labels += btf__type_cnt(c->types->owners[i].btf) - c->first_id;
	kmapx_unit_init(&c->unit, c->image, nr_labels);
	kmapx_die_begin_unit(&c->unit, has_functions(snap));
	for (size_t i = 0; i < snap->owners.count; i++) {
		c->owner = snap->owners.at[i];
		c->btf = c->types->owners[i].btf;
		put_owner(c);
		c->shift += btf__type_cnt(c->btf) - c->first_id;
	}
	kmapx_die_end_children(&c->unit);
	if (!c->only)
		kmapx_probe_points_add(&c->unit, c->image, kmapx_core(snap), c->is_described);
	kmapx_unit_finish(&c->unit, c->image);
	if (has_functions(snap))
		kmapx_probe_points_add_file(c->image);
	if (c->first_id > 1 && !c->only)
		add_raw_btf(c->image, c->types->base);
}

void kmapx_types_add(struct kmapx_image *image, const struct kmapx_types *types,
		     const struct kmapx_owner *only)
{
	const struct kmapx_snapshot *snap = types->snap;
	struct converter c = { .image = image, .only = only, .types = types };

	c.claims = calloc(snap->nr_symbols + 1, sizeof(*c.claims));
	c.is_described = calloc(snap->nr_symbols + 1, sizeof(*c.is_described));
	if (c.claims && c.is_described)
		convert(&c, snap);
	else
		die_out_of_memory();
	free(c.claims);
	free(c.is_described);
}
#endif
