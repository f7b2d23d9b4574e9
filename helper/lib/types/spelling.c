// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns the spelling of a type into BTF. A spelling goes from the outside in, such as
 * "[4] * const struct:file:232": see docs/formats.md. Its named types are found in BTF, and the
 * pointers, arrays and the like are built around them.
 */
#include <bpf/btf.h>

#include "types/spelling.h"

#define PARAMETERS_MAX 16
/* The index has a chain for each value of a hash's highest bits. */
#define INDEX_BITS 15

/* A word "KIND:NAME" or "KIND:NAME:SIZE" of a spelling. */
struct named_type {
	char kind[16];
	char name[128];
	/* 0 fits any size. */
	unsigned long size;
};

struct parser {
	const struct kmapx_type_index *index;
	struct btf *btf;
	enum kmapx_spelling_scope scope;
	/* What is left of the spelling. */
	const char *rest;
};

/* Returns how many bytes come before @separator, a space or the end. */
static size_t word_length(const char *text, char separator)
{
	size_t length = 0;

	while (text[length] && text[length] != ' ' && text[length] != separator)
		length++;
	return length;
}

static const char *skip_spaces(const char *text)
{
	while (*text == ' ')
		text++;
	return text;
}

/*
 * The order of a name's words doesn't count, and nor does the word "int": gcc's "long unsigned int"
 * is clang's "unsigned long".
 */
static uint64_t hash_name(const char *name)
{
	uint64_t sum = 0;

	while (*name) {
		size_t length = word_length(name, ' ');

		if (length != strlen("int") || !kmapx_starts_with(name, "int"))
			sum += kmapx_hash(0, name, length);
		name = skip_spaces(name + length);
	}
	return sum;
}

/* Returns the KIND with which a spelling names @type, or NULL if it can't be named. */
static const char *kind_of(const struct btf_type *type)
{
	if (btf_is_struct(type))
		return "struct";
	if (btf_is_union(type))
		return "union";
	if (btf_is_any_enum(type))
		return "enum";
	if (btf_is_int(type) || btf_is_float(type))
		return "base";
	if (btf_is_typedef(type))
		return "typedef";
	return NULL;
}

static uint32_t *chain_of(const struct kmapx_type_index *index, const char *name)
{
	return &index->heads[hash_name(name) >> (64 - INDEX_BITS)];
}

int kmapx_type_index_init(struct kmapx_type_index *index, const struct btf *base)
{
	uint32_t nr_types = btf__type_cnt(base);

	*index = (struct kmapx_type_index){
		.base = base,
		.heads = calloc((size_t)1 << INDEX_BITS, sizeof(*index->heads)),
		.next = calloc(nr_types, sizeof(*index->next)),
	};
	if (!index->heads || !index->next)
		return -ENOMEM;
	for (uint32_t id = nr_types - 1; id > 0; id--) {
		const struct btf_type *type = btf__type_by_id(base, id);
		const char *name = kind_of(type) ? btf__name_by_offset(base, type->name_off) : NULL;
		uint32_t *head;

		if (!name || !*name)
			continue;
		head = chain_of(index, name);
		index->next[id] = *head;
		*head = id;
	}
	return 0;
}

void kmapx_type_index_deinit(struct kmapx_type_index *index)
{
	free(index->heads);
	free(index->next);
}

/* BTF often has one type twice. Two count as one if their sizes and members' names are the same. */
static bool look_alike(const struct btf *btf, uint32_t left, uint32_t right)
{
	const struct btf_type *a = btf__type_by_id(btf, btf__resolve_type(btf, left));
	const struct btf_type *b = btf__type_by_id(btf, btf__resolve_type(btf, right));

	if (!a || !b || a->info != b->info)
		return false;
	if (btf__resolve_size(btf, left) != btf__resolve_size(btf, right))
		return false;
	if (!btf_is_composite(a))
		return true;
	for (uint32_t i = 0; i < btf_vlen(a); i++)
		if (btf_members(a)[i].name_off != btf_members(b)[i].name_off)
			return false;
	return true;
}

/* The types that match a name. */
struct match {
	/* The first of them, or 0. */
	uint32_t id;
	/* Another of them differs from the first. */
	bool is_ambiguous;
};

static bool has_name(const struct btf *btf, const struct btf_type *type, const char *wanted)
{
	const char *name = btf__name_by_offset(btf, type->name_off);

	if (name && btf_is_int(type))
		return hash_name(name) == hash_name(wanted);
	return name && strcmp(name, wanted) == 0;
}

static void try_match(const struct btf *btf, uint32_t id, const struct named_type *wanted,
		      struct match *match)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *kind = kind_of(type);

	if (!kind || !has_name(btf, type, wanted->name) || strcmp(kind, wanted->kind) != 0)
		return;
	if (wanted->size && btf__resolve_size(btf, id) != (int64_t)wanted->size)
		return;
	if (!match->id)
		match->id = id;
	else if (!look_alike(btf, match->id, id))
		match->is_ambiguous = true;
}

/* Returns the id of @wanted, or -ENOENT if it fits no type, or fits types that differ. */
static int find_named(const struct parser *p, const struct named_type *wanted)
{
	const struct kmapx_type_index *index = p->index;
	struct match own = { 0 };
	struct match base = { 0 };

	if (p->scope == KMAPX_SPELLING_ANY) {
		uint32_t end_id = btf__type_cnt(p->btf);

		for (uint32_t id = btf__type_cnt(index->base); id < end_id; id++)
			try_match(p->btf, id, wanted, &own);
	}
	for (uint32_t id = *chain_of(index, wanted->name); id; id = index->next[id])
		try_match(p->btf, id, wanted, &base);

	if (own.is_ambiguous)
		return -ENOENT;
	/* The owner's own type hides the base's, unless it is only a copy of that. */
	if (base.id && !base.is_ambiguous && (!own.id || look_alike(p->btf, own.id, base.id)))
		return (int)base.id;
	return own.id ? (int)own.id : -ENOENT;
}

/*
 * Takes one type off the spelling. Returns its id, which is 0 for void, or a negative errno.
 * @is_pointed_to says that a pointer leads to the type, whose size then doesn't matter.
 */
static int parse_type(struct parser *p, bool is_pointed_to, unsigned int depth);

/* Copies the field of a word that starts at @field. Returns its end, or NULL if it is unfit. */
static const char *copy_field(char *to, size_t room, const char *field)
{
	size_t length = word_length(field, ':');

	if (!length || length >= room)
		return NULL;
	/* "unsigned int" is spelt "unsigned-int". */
	for (size_t i = 0; i < length; i++)
		to[i] = (char)(field[i] == '-' ? ' ' : field[i]);
	to[length] = '\0';
	return field + length;
}

static int parse_named(struct parser *p, const char *word, bool is_pointed_to)
{
	struct named_type wanted;
	const char *end = copy_field(wanted.kind, sizeof(wanted.kind), word);
	int id;

	if (end)
		end = copy_field(wanted.name, sizeof(wanted.name), end + 1);
	if (!end)
		return -ENOENT;
	wanted.size = *end == ':' ? strtoul(end + 1, NULL, 10) : 0;

	id = find_named(p, &wanted);
	if (p->scope == KMAPX_SPELLING_BASE_ONLY)
		return id;
	/* A pointer needs only the name of what it points to. */
	if (id < 0 && is_pointed_to && strcmp(wanted.kind, "struct") == 0)
		return btf__add_fwd(p->btf, wanted.name, BTF_FWD_STRUCT);
	return id;
}

/* Parses a function's return type, and then its @nr_parameters parameters. */
static int parse_function(struct parser *p, unsigned long nr_parameters, unsigned int depth)
{
	int parameters[PARAMETERS_MAX];
	int result, id;

	if (nr_parameters > PARAMETERS_MAX)
		return -ENOENT;
	result = parse_type(p, false, depth);
	if (result < 0)
		return result;
	for (size_t i = 0; i < nr_parameters; i++) {
		parameters[i] = parse_type(p, false, depth);
		if (parameters[i] < 0)
			return parameters[i];
	}

	/* libbpf adds a parameter to the latest type, so their own types had to come first. */
	id = btf__add_func_proto(p->btf, result);
	if (id < 0)
		return id;
	for (size_t i = 0; i < nr_parameters; i++)
		if (btf__add_func_param(p->btf, NULL, parameters[i]))
			return -ENOMEM;
	return id;
}

/* @word is "*", "[LENGTH]" or a qualifier, and applies to the type that follows it. */
static int parse_derived(struct parser *p, const char *word, bool is_pointed_to, unsigned int depth)
{
	bool is_pointer = *word == '*';
	bool is_array = *word == '[';
	int inner = parse_type(p, is_pointer || (is_pointed_to && !is_array), depth);

	if (inner < 0)
		return inner;
	if (is_pointer)
		return btf__add_ptr(p->btf, inner);
	/* Nothing reads an array's index type, so the element's serves as that too. */
	if (is_array)
		return btf__add_array(p->btf, inner, inner, (uint32_t)strtoul(word + 1, NULL, 10));
	if (kmapx_starts_with(word, "const"))
		return btf__add_const(p->btf, inner);
	if (kmapx_starts_with(word, "volatile"))
		return btf__add_volatile(p->btf, inner);
	return -ENOENT;
}

static int parse_type(struct parser *p, bool is_pointed_to, unsigned int depth)
{
	const char *word = skip_spaces(p->rest);
	size_t length = word_length(word, ' ');

	p->rest = word + length;
	if (!length || depth > KMAPX_TYPE_DEPTH_MAX)
		return -ENOENT;
	if (word_length(word, ':') < length)
		return parse_named(p, word, is_pointed_to);
	if (kmapx_starts_with(word, "void"))
		return 0;
	if (*word == '(')
		return parse_function(p, strtoul(word + 1, NULL, 10), depth + 1);
	/* A type that has no name can't be found. */
	if (*word == '?')
		return -ENOENT;
	return parse_derived(p, word, is_pointed_to, depth + 1);
}

int kmapx_spelling_parse(const struct kmapx_type_index *index, struct btf *btf,
			 enum kmapx_spelling_scope scope, const char *spelling)
{
	struct parser p = { .index = index, .btf = btf, .scope = scope, .rest = spelling };

	return parse_type(&p, false, 0);
}

bool kmapx_type_fits(const struct btf *btf, int id, const struct kmapx_entry *variable,
		     bool must_fill)
{
	int64_t size = btf__resolve_size(btf, id);

	if (size < 0 || (uint64_t)size > variable->size)
		return false;
	return !must_fill || (uint64_t)size == variable->size;
}
