// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Gives each symbol the type of the variable that a vmlinux's DWARF has at its address, as BTF.
 *
 * A vmlinux describes its common types again in each of thousands of units. So every type gets a
 * key, which is a hash of what it says, and is converted only if its key is new. A struct is added
 * before its members' types are, which is what lets types refer to each other.
 *
 * The functions that add or convert a type return its BTF id, or a negative errno.
 */
#include <bpf/btf.h>
#include <dwarf.h>
#include <search.h>

#include "types/types.h"
#include "util/dlopen.h"

/* The most parameters of a function, or dimensions of an array. */
#define PARTS_MAX 32
/* The most DIEs that one struct or enum may take to describe. A kernel's need a few thousand. */
#define DIES_MAX (1 << 18)
/* In a struct with a bitfield, BTF has 24 bits for the offset of each member. */
#define BITFIELD_OFFSET_MAX 0xffffff
/* How deep within a function's blocks its statics are looked for. */
#define NESTING_MAX 64
/* DW_LANG_Rust, which older copies of <dwarf.h> lack. */
#define LANG_RUST 0x1c

/* Points @child at each child of @die in turn. Damaged DWARF ends the loop early. */
#define for_each_child(child, die)                                \
	for (int status_ = dwarf_child(die, child); status_ == 0; \
	     status_ = dwarf_siblingof(child, child))

/* A struct or union whose members have yet to get their types. */
struct unfinished_struct {
	Dwarf_Die die;
	uint32_t id;
};

struct converter {
	struct kmapx_types *types;
	const struct kmapx_owner *core;
	/* The core's BTF, where the converted types go. */
	struct btf *btf;
	/* A symbol's address, less the address that the DWARF has for it. */
	uint64_t slide;
	/* A tsearch() tree of the types that have been converted. */
	void *cache;
	KMAPX_ARRAY(struct unfinished_struct) unfinished;
};

/* A converted type is cached under its key, and under the address of each DIE that describes it. */
struct cached_type {
	uint64_t key;
	int id;
};

/*
 * A type other than a struct, union or enum: all that tells it from another but its name. The
 * members are all of one size, so that no padding gets into the hash.
 */
struct simple_type {
	uint64_t tag, size, encoding;
	/* The id of the type that it is made from. */
	uint64_t target;
	/* The ids of a function's parameters, or the lengths of an array's dimensions. */
	uint64_t nr_parts, parts[PARTS_MAX];
};

static int compare_keys(const void *left, const void *right)
{
	const struct cached_type *a = left;
	const struct cached_type *b = right;

	return KMAPX_COMPARE(a->key, b->key);
}

/* Returns the id that is cached under @key, or 0. */
static int cache_find(struct converter *c, uint64_t key)
{
	const struct cached_type wanted = { .key = key };
	struct cached_type **found = (struct cached_type **)tfind(&wanted, &c->cache, compare_keys);

	return found ? (*found)->id : 0;
}

/* Caches @id, unless it is void or an error. Returns @id, or -ENOMEM. */
static int cache_add(struct converter *c, uint64_t key, int id)
{
	struct cached_type *entry, **node;

	if (id <= 0)
		return id;
	entry = malloc(sizeof(*entry));
	if (!entry)
		return -ENOMEM;
	*entry = (struct cached_type){ .key = key, .id = id };
	node = (struct cached_type **)tsearch(entry, &c->cache, compare_keys);
	if (!node || *node != entry)
		free(entry);
	return node ? id : -ENOMEM;
}

/* Returns the value of the attribute @name, or 0 if @die has none that is a number. */
static uint64_t get_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* Fills in @type with the DIE that @die's DW_AT_type refers to. Returns false if it has none. */
static bool get_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

/* Returns the length of an array's dimension. */
static uint64_t get_length(Dwarf_Die *subrange)
{
	if (dwarf_hasattr(subrange, DW_AT_upper_bound))
		return get_number(subrange, DW_AT_upper_bound) + 1;
	return get_number(subrange, DW_AT_count);
}

/* Returns the offset of @member in bits, from the start of its struct. */
static uint64_t get_bit_offset(const struct converter *c, Dwarf_Die *member)
{
	uint64_t start = 8 * get_number(member, DW_AT_data_member_location);
	Dwarf_Attribute attribute;
	Dwarf_Sword from_top;
	uint64_t word_bits;

	if (dwarf_formsdata(dwarf_attr(member, DW_AT_bit_offset, &attribute), &from_top))
		return start + get_number(member, DW_AT_data_bit_offset);

	/* Before DWARF 5, gcc counts from the most significant bit of the word with the field. */
	if (dwarf_whatform(&attribute) == DW_FORM_data1)
		from_top = (uint8_t)from_top;
	if (c->types->snap->kernel.big_endian)
		return start + from_top;
	word_bits = 8 * get_number(member, DW_AT_byte_size);
	return start + word_bits - from_top - get_number(member, DW_AT_bit_size);
}

static uint64_t hash_name(uint64_t hash, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name ? kmapx_hash(hash, name, strlen(name)) : hash;
}

/*
 * Mixes into @hash all that @die and its children say, down to the names of other types. Nested
 * anonymous structs can double the work at each level, so this stops after *@budget DIEs, and
 * leaves that negative.
 */
static uint64_t hash_die(uint64_t hash, Dwarf_Die *die, unsigned int depth, long *budget)
{
	int tag = dwarf_tag(die);
	const uint64_t facts[] = {
		tag,
		get_number(die, DW_AT_data_member_location),
		get_number(die, DW_AT_bit_size),
		get_number(die, DW_AT_const_value),
		get_length(die),
	};
	bool is_member_or_parameter = tag == DW_TAG_member || tag == DW_TAG_formal_parameter;
	Dwarf_Die type, child;

	hash = kmapx_hash(hash, facts, sizeof(facts));
	hash = hash_name(hash, die);
	*budget -= 1;
	if (*budget < 0 || depth > KMAPX_TYPE_DEPTH_MAX)
		return hash;
	/* Another type's name stands for all of that type. */
	if (depth && !is_member_or_parameter && dwarf_diename(die))
		return hash;

	if (get_type(die, &type))
		hash = hash_die(hash, &type, depth + 1, budget);
	for_each_child(&child, die)
		hash = hash_die(hash, &child, depth + 1, budget);
	return hash;
}

static int add_enum(struct converter *c, Dwarf_Die *die)
{
	uint32_t size = (uint32_t)get_number(die, DW_AT_byte_size);
	uint64_t encoding = get_number(die, DW_AT_encoding);
	Dwarf_Die underlying, enumerator;
	int id;

	if (!encoding && get_type(die, &underlying))
		encoding = get_number(&underlying, DW_AT_encoding);
	id = btf__add_enum64(c->btf, dwarf_diename(die), size, encoding == DW_ATE_signed);
	if (id < 0)
		return id;
	for_each_child(&enumerator, die) {
		int err = btf__add_enum64_value(c->btf, dwarf_diename(&enumerator),
						get_number(&enumerator, DW_AT_const_value));

		if (err)
			return err;
	}
	return id;
}

/* Whether BTF has enough bits for the size of the struct @die, and for its members' offsets. */
static bool fits_btf(const struct converter *c, Dwarf_Die *die)
{
	uint64_t limit = UINT32_MAX;
	uint64_t highest = 0;
	Dwarf_Die member;

	for_each_child(&member, die) {
		highest = kmapx_max(highest, get_bit_offset(c, &member));
		if (get_number(&member, DW_AT_bit_size))
			limit = BITFIELD_OFFSET_MAX;
	}
	return highest <= limit && get_number(die, DW_AT_byte_size) <= UINT32_MAX;
}

/* Adds a struct or union whose members are void, until finish_struct() gives them their types. */
static int add_struct(struct converter *c, Dwarf_Die *die)
{
	uint32_t size = (uint32_t)get_number(die, DW_AT_byte_size);
	struct unfinished_struct unfinished;
	Dwarf_Die member;
	int id, err;

	if (!fits_btf(c, die))
		return -ENOTSUP;
	if (dwarf_tag(die) == DW_TAG_union_type)
		id = btf__add_union(c->btf, dwarf_diename(die), size);
	else
		id = btf__add_struct(c->btf, dwarf_diename(die), size);
	if (id < 0)
		return id;

	for_each_child(&member, die) {
		if (dwarf_tag(&member) != DW_TAG_member)
			continue;
		err = btf__add_field(c->btf, dwarf_diename(&member), 0,
				     (uint32_t)get_bit_offset(c, &member),
				     (uint32_t)get_number(&member, DW_AT_bit_size));
		if (err)
			return err;
	}
	unfinished = (struct unfinished_struct){ .die = *die, .id = (uint32_t)id };
	return kmapx_array_push(&c->unfinished, unfinished) ? -ENOMEM : id;
}

/*
 * Returns what tells the definition @die from others that seem alike: two files may each have a
 * "struct priv". That is its line. A file with no lines is one of kmapx's, in which no type is
 * repeated, so there it is the DIE itself.
 */
static uint64_t origin_of(Dwarf_Die *die)
{
	uint64_t line = get_number(die, DW_AT_decl_line);

	return line ? line : (uintptr_t)die->addr;
}

/* Converts a struct, a union or an enum. */
static int convert_aggregate(struct converter *c, Dwarf_Die *die)
{
	bool is_enum = dwarf_tag(die) == DW_TAG_enumeration_type;
	bool is_union = dwarf_tag(die) == DW_TAG_union_type;
	bool is_declaration = dwarf_hasattr(die, DW_AT_declaration);
	const uint64_t facts[] = {
		is_declaration ? 0 : origin_of(die),
		get_number(die, DW_AT_byte_size),
	};
	long budget = DIES_MAX;
	uint64_t key = hash_die(kmapx_hash(0, facts, sizeof(facts)), die, 0, &budget);
	int id;

	if (budget < 0)
		return -ELOOP;
	id = cache_find(c, key);
	if (id)
		return id;

	if (is_declaration && is_enum)
		id = btf__add_fwd(c->btf, dwarf_diename(die), BTF_FWD_ENUM);
	else if (is_declaration)
		id = btf__add_fwd(c->btf, dwarf_diename(die),
				  is_union ? BTF_FWD_UNION : BTF_FWD_STRUCT);
	else if (is_enum)
		id = add_enum(c, die);
	else
		id = add_struct(c, die);
	return cache_add(c, key, id);
}

static int add_base_type(struct btf *btf, const char *name, const struct simple_type *type)
{
	switch (type->encoding) {
	case DW_ATE_float:
		return btf__add_float(btf, name, type->size);
	case DW_ATE_boolean:
		return btf__add_int(btf, name, type->size, BTF_INT_BOOL);
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return btf__add_int(btf, name, type->size, BTF_INT_SIGNED);
	default:
		return btf__add_int(btf, name, type->size, 0);
	}
}

static int add_prototype(struct btf *btf, const struct simple_type *type)
{
	int id = btf__add_func_proto(btf, (int)type->target);

	if (id < 0)
		return id;
	for (size_t i = 0; i < type->nr_parts; i++)
		if (btf__add_func_param(btf, NULL, (int)type->parts[i]))
			return -ENOMEM;
	return id;
}

static int add_simple_type(struct btf *btf, const char *name, const struct simple_type *type)
{
	int target = (int)type->target;

	switch (type->tag) {
	case DW_TAG_base_type:
		return add_base_type(btf, name, type);
	case DW_TAG_pointer_type:
		return btf__add_ptr(btf, target);
	case DW_TAG_typedef:
		return btf__add_typedef(btf, name, target);
	case DW_TAG_const_type:
		return btf__add_const(btf, target);
	case DW_TAG_volatile_type:
		return btf__add_volatile(btf, target);
	case DW_TAG_restrict_type:
		return btf__add_restrict(btf, target);
	case DW_TAG_array_type:
		/*
		 * A BTF array has one dimension, so the last becomes the innermost of several
		 * arrays. Nothing reads the index type, so the element's serves as that too.
		 */
		for (size_t left = type->nr_parts; left > 0 && target > 0; left--)
			target = btf__add_array(btf, target, target, type->parts[left - 1]);
		return target;
	case DW_TAG_subroutine_type:
		return add_prototype(btf, type);
	default:
		return -ENOTSUP;
	}
}

/* Converts the type that @die's DW_AT_type refers to. Returns 0 for void. */
static int convert_type_of(struct converter *c, Dwarf_Die *die, unsigned int depth);

/* Fills in the parts of @type from the children of @die. Returns 0 or a negative errno. */
static int read_parts(struct converter *c, Dwarf_Die *die, struct simple_type *type,
		      unsigned int depth)
{
	Dwarf_Die child;

	for_each_child(&child, die) {
		bool is_dimension = dwarf_tag(&child) == DW_TAG_subrange_type;
		int id = is_dimension ? 0 : convert_type_of(c, &child, depth);

		if (id < 0)
			return id;
		if (type->nr_parts == PARTS_MAX)
			return -ENOTSUP;
		type->parts[type->nr_parts++] = is_dimension ? get_length(&child) : (uint64_t)id;
	}
	return 0;
}

static int convert_simple_type(struct converter *c, Dwarf_Die *die, unsigned int depth)
{
	struct simple_type type = {
		.tag = dwarf_tag(die),
		.size = get_number(die, DW_AT_byte_size),
		.encoding = get_number(die, DW_AT_encoding),
	};
	int target = convert_type_of(c, die, depth);
	uint64_t key;
	int id;

	if (target < 0)
		return target;
	type.target = (uint64_t)target;
	if (type.tag == DW_TAG_array_type || type.tag == DW_TAG_subroutine_type) {
		int err = read_parts(c, die, &type, depth);

		if (err)
			return err;
	}

	key = hash_name(kmapx_hash(0, &type, sizeof(type)), die);
	id = cache_find(c, key);
	if (id)
		return id;
	return cache_add(c, key, add_simple_type(c->btf, dwarf_diename(die), &type));
}

static int convert_type_of(struct converter *c, Dwarf_Die *die, unsigned int depth)
{
	Dwarf_Die type;
	int id, tag;

	if (!get_type(die, &type))
		return 0;
	id = cache_find(c, (uintptr_t)type.addr);
	if (id)
		return id;
	if (depth > KMAPX_TYPE_DEPTH_MAX)
		return -ELOOP;

	tag = dwarf_tag(&type);
	if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	    tag == DW_TAG_enumeration_type)
		id = convert_aggregate(c, &type);
	else
		id = convert_simple_type(c, &type, depth + 1);
	return cache_add(c, (uintptr_t)type.addr, id);
}

/* Gives the members their types. One whose type BTF can't hold stays void. Returns 0 or -ENOMEM. */
static int finish_struct(struct converter *c, struct unfinished_struct *unfinished)
{
	size_t index = 0;
	Dwarf_Die member;

	for_each_child(&member, &unfinished->die) {
		int id;

		if (dwarf_tag(&member) != DW_TAG_member)
			continue;
		id = convert_type_of(c, &member, 0);
		if (id == -ENOMEM)
			return id;
		/* Adding a type may move the others, so the struct is looked up each time. */
		if (id > 0)
			btf_members(btf__type_by_id(c->btf, unfinished->id))[index].type = id;
		index++;
	}
	return 0;
}

/* Converts the type that @die has, and all that this refers to. */
static int convert_whole_type(struct converter *c, Dwarf_Die *die)
{
	int id = convert_type_of(c, die, 0);

	while (c->unfinished.count) {
		/* A copy, because finishing one struct may push others. */
		struct unfinished_struct next = c->unfinished.at[--c->unfinished.count];

		if (finish_struct(c, &next))
			return -ENOMEM;
	}
	return id;
}

/* Returns false for a variable that has no fixed address. */
static bool get_address(Dwarf_Die *variable, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *operations;
	Dwarf_Block block;
	size_t count;

	if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block))
		return false;
	/* Most variables are locals, which the first byte shows at far less cost than parsing. */
	if (!block.length || (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx))
		return false;
	if (dwarf_getlocation(&location, &operations, &count) || count != 1)
		return false;
	if (operations->atom == DW_OP_addr) {
		*address = operations->number;
		return true;
	}
	/* DW_OP_addrx has an index into .debug_addr. */
	return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
	       dwarf_formaddr(&indexed, address) == 0;
}

/* A function's static has its name between dots: "count.3" from gcc, "f.count" from clang. */
static bool has_name(const char *symbol, const char *name)
{
	size_t length = strlen(name);
	const char *part = symbol;

	for (;;) {
		if (strncmp(part, name, length) == 0 && (!part[length] || part[length] == '.'))
			return true;
		part = strchr(part, '.');
		if (!part)
			return false;
		part++;
	}
}

/* Code that is linked apart, such as that for early boot, has symbols such as "__pi_NAME". */
static bool has_prefixed_name(const char *symbol, const char *name)
{
	const char *suffix;

	if (!kmapx_starts_with(symbol, "__") || strlen(symbol) <= strlen("__") + strlen(name))
		return false;
	suffix = symbol + strlen(symbol) - strlen(name);
	return suffix[-1] == '_' && strcmp(suffix, name) == 0;
}

static bool has_size(Dwarf_Die *variable, uint64_t size)
{
	Dwarf_Word type_size;
	Dwarf_Die type;

	return get_type(variable, &type) && dwarf_aggregate_size(&type, &type_size) == 0 &&
	       type_size == size;
}

/* Gives @variable's type to its symbols at @address that have none. Returns 0 or -ENOMEM. */
static int type_symbols_at(struct converter *c, Dwarf_Die *variable, uint64_t address,
			   bool only_percpu)
{
	struct kmapx_entry_run candidates = kmapx_symtab_range(c->core->symtab, address, 1);
	const char *name = dwarf_diename(variable);
	const struct kmapx_entry *entry;
	bool is_name_taken = false;

	if (!name)
		return 0;
	kmapx_array_for_each(entry, &candidates) {
		const char *symbol = kmapx_entry_name(c->core, entry);
		uint32_t *symbol_type = kmapx_type_of(c->types, c->core, entry);
		int id;

		if (!kmapx_entry_is_variable(entry) || *symbol_type)
			continue;
		if (only_percpu && entry->kind != KMAPX_PERCPU)
			continue;
		/*
		 * A variable of size 0 shares its address with the next. So only one symbol goes by
		 * its name alone, and a prefixed one must have the variable's size too.
		 */
		if (!is_name_taken && has_name(symbol, name))
			is_name_taken = true;
		else if (!has_prefixed_name(symbol, name) || !has_size(variable, entry->size))
			continue;

		id = convert_whole_type(c, variable);
		if (id == -ENOMEM)
			return id;
		if (id > 0)
			*symbol_type = (uint32_t)id;
	}
	return 0;
}

/* Returns 0 or -ENOMEM. */
static int visit_children(struct converter *c, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die child;

	for_each_child(&child, parent) {
		int tag = dwarf_tag(&child);
		bool may_hold_statics = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
					tag == DW_TAG_inlined_subroutine;
		uint64_t address;

		if (may_hold_statics && depth < NESTING_MAX && visit_children(c, &child, depth + 1))
			return -ENOMEM;
		if (tag != DW_TAG_variable || !get_address(&child, &address))
			continue;
		/* A per-CPU variable that is an offset doesn't slide. */
		if (type_symbols_at(c, &child, address + c->slide, false) ||
		    type_symbols_at(c, &child, address, true))
			return -ENOMEM;
	}
	return 0;
}

static int visit_units(struct converter *c, Dwarf *dwarf, struct kmapx_error *error)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int status;

	while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0) {
		/* BTF has no way to say Rust's types. */
		if (dwarf_srclang(&die) != LANG_RUST && visit_children(c, &die, 0))
			return kmapx_fail_memory(error);
	}
	if (status < 0)
		return kmapx_fail(error, EINVAL, "its DWARF is damaged: %s", dwarf_errmsg(-1));
	return 0;
}

int kmapx_types_from_dwarf(struct kmapx_types *types, const struct kmapx_elf_file *file,
			   struct kmapx_error *error)
{
	struct converter c = { .types = types, .core = kmapx_core(types->snap) };
	struct kmapx_sizes symbols = { 0 };
	Dwarf *dwarf;
	int err = kmapx_dlopen(KMAPX_LIBDW, error);

	if (err)
		return err;
	/* The symbols are read only for the slide. */
	err = kmapx_sizes_read_vmlinux(&symbols, types->snap, file, error);
	free(symbols.list.at);
	if (err)
		return err;
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf)
		return kmapx_fail(error, ENODATA, "it has no DWARF");

	c.slide = symbols.slide;
	c.btf = kmapx_btf_of(types, c.core);
	err = visit_units(&c, dwarf, error);
	tdestroy(c.cache, free);
	free(c.unfinished.at);
	dwarf_end(dwarf);
	return err;
}
