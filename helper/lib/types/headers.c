// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Types the variables that the kernel's headers declare, and a few statics that they don't.
 *
 * The kmapx module lists the declarations. It spells each type from the outside in, such as
 * "[4] * const struct:file:232": see docs/formats.md. The named types in a spelling are found in
 * BTF, and the pointers, arrays and the like are built around them.
 */
#include <bpf/btf.h>

#include "kernel/files.h"
#include "types/types.h"

#define PARAMETERS_MAX 16
#define KSYMTAB_NAME_MAX 1024

/*
 * The variables that debuggers start from, though no installed header declares them. A name that a
 * kernel lacks, or whose type doesn't fit the symbol, is passed over. tests/vm/types.bats holds
 * every line to the debug vmlinux.
 */
static const struct {
	const char *name, *spelling;
} statics[] = {
	{ "modules", "struct:list_head" },
	{ "prb", "* struct:printk_ringbuffer" },
	{ "runqueues", "struct:rq" },
	{ "slab_caches", "struct:list_head" },
	{ "super_blocks", "struct:list_head" },
	{ "workqueues", "struct:list_head" },
	{ "prog_idr", "struct:idr" },
	{ "map_idr", "struct:idr" },
	{ "link_idr", "struct:idr" },
	{ "btf_idr", "struct:idr" },
	{ "sysctl_table_root", "struct:ctl_table_root" },
	{ "class_kset", "* struct:kset" },
	{ "bus_kset", "* struct:kset" },
};

struct index_entry {
	uint64_t name_hash;
	uint32_t id;
};

/* A word "KIND:NAME" or "KIND:NAME:SIZE" of a spelling. parse_named() repeats the lengths. */
struct named_type {
	char kind[16];
	char name[128];
	/* 0 fits any size. */
	unsigned long size;
};

struct parser {
	struct kmapx_types *types;
	/* The named types of the base BTF, sorted by the hashes of their names. */
	KMAPX_ARRAY(struct index_entry) index;
	/* The current owner's BTF, to which new types are added. */
	struct btf *btf;
	/* What is left of the current spelling. */
	const char *rest;
};

static uint64_t hash_name(const char *name)
{
	return kmapx_hash(0, name, strlen(name));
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

static int compare_index_entries(const void *left, const void *right)
{
	const struct index_entry *a = left;
	const struct index_entry *b = right;

	if (a->name_hash != b->name_hash)
		return KMAPX_COMPARE(a->name_hash, b->name_hash);
	return KMAPX_COMPARE(a->id, b->id);
}

/* Returns 0 or -ENOMEM. */
static int index_names(struct parser *p, const struct btf *base)
{
	for (uint32_t id = 1; id < btf__type_cnt(base); id++) {
		const struct btf_type *type = btf__type_by_id(base, id);
		const char *name = btf__name_by_offset(base, type->name_off);
		struct index_entry entry = { .id = id };

		if (!kind_of(type) || !name || !*name)
			continue;
		entry.name_hash = hash_name(name);
		if (kmapx_array_push(&p->index, entry))
			return -ENOMEM;
	}
	kmapx_array_sort(&p->index, compare_index_entries);
	return 0;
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

static void try_match(const struct btf *btf, uint32_t id, const struct named_type *wanted,
		      struct match *match)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name = btf__name_by_offset(btf, type->name_off);
	const char *kind = kind_of(type);

	if (!kind || !name || strcmp(name, wanted->name) != 0 || strcmp(kind, wanted->kind) != 0)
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
	uint64_t hash = hash_name(wanted->name);
	struct match own = { 0 };
	struct match base = { 0 };
	size_t i;

	for (uint32_t id = btf__type_cnt(p->types->base); id < btf__type_cnt(p->btf); id++)
		try_match(p->btf, id, wanted, &own);
	kmapx_array_bisect(i, &p->index, p->index.at[i].name_hash < hash);
	for (; i < p->index.count && p->index.at[i].name_hash == hash; i++)
		try_match(p->btf, p->index.at[i].id, wanted, &base);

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

static int parse_named(struct parser *p, const char *word, bool is_pointed_to)
{
	struct named_type wanted = { 0 };
	int length = 0;
	int id;

	if (sscanf(word, "%15[a-z]:%127[^: ]%n", wanted.kind, wanted.name, &length) != 2)
		return -ENOENT;
	if (word[length] == ':')
		wanted.size = strtoul(word + length + 1, NULL, 10);
	/* "unsigned int" is spelt "unsigned-int". */
	for (char *at = wanted.name; *at; at++)
		if (*at == '-')
			*at = ' ';

	id = find_named(p, &wanted);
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
	const char *word = p->rest + strspn(p->rest, " ");
	size_t length = strcspn(word, " ");

	p->rest = word + length;
	if (!length || depth > KMAPX_TYPE_DEPTH_MAX)
		return -ENOENT;
	if (memchr(word, ':', length))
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

/*
 * Gives @entry the type with @spelling, if it has none yet and that one fits. A type that is not
 * complete, as in "extern char name[]", fits any symbol that is not smaller. Returns 0 or -ENOMEM.
 */
static int apply_type(struct parser *p, const struct kmapx_owner *owner,
		      const struct kmapx_entry *entry, const char *spelling, bool is_complete)
{
	uint32_t *entry_type = kmapx_type_of(p->types, owner, entry);
	bool must_fill = is_complete && kmapx_basis_is_exact(entry->basis);
	int64_t size;
	int id;

	if (*entry_type)
		return 0;
	p->btf = kmapx_btf_of(p->types, owner);
	p->rest = spelling;
	id = parse_type(p, false, 0);
	if (id <= 0)
		return id == -ENOMEM ? id : 0;

	size = btf__resolve_size(p->btf, id);
	if (size < 0 || (uint64_t)size > entry->size)
		return 0;
	if (!must_fill || (uint64_t)size == entry->size)
		*entry_type = (uint32_t)id;
	return 0;
}

static bool is_exported(const struct kmapx_owner *owner, const char *name)
{
	char ksymtab_name[KSYMTAB_NAME_MAX];

	snprintf(ksymtab_name, sizeof(ksymtab_name), "__ksymtab_%s", name);
	return kmapx_symtab_find(owner->symtab, ksymtab_name, NULL);
}

/*
 * Returns @owner's variable that a header declares as @name, or NULL.
 *
 * A static, or a module's own variable, may have a declared name, so only a global of the core's or
 * an exported one counts. The symbol of an exported one is often marked as static: in a module if
 * only GPL modules may use it, and in a core with link-time optimisation.
 */
static const struct kmapx_entry *find_declared(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_entry *entry = NULL;

	if (kmapx_owner_is_core(owner))
		entry = kmapx_only_variable(owner, name, true);
	if (!entry)
		entry = kmapx_only_variable(owner, name, false);
	if (entry && (kmapx_entry_is_global(entry) || is_exported(owner, name)))
		return entry;
	return NULL;
}

/* @row is "NAME SIZE TYPE", whose SIZE is 0 for an incomplete type. Returns 0 or -ENOMEM. */
static int apply_row(struct parser *p, char *row)
{
	const char *name = strsep(&row, " ");
	bool is_complete;
	char *spelling;

	if (!row)
		return 0;
	is_complete = strtoul(row, &spelling, 10) != 0;
	p->types->lacks_declarations = false;

	for (size_t i = 0; i < p->types->snap->owners.count; i++) {
		const struct kmapx_owner *owner = p->types->snap->owners.at[i];
		const struct kmapx_entry *entry = find_declared(owner, name);

		/* The module has seen a reason to distrust a declared size that it didn't use. */
		if (!entry || (is_complete && !kmapx_basis_is_exact(entry->basis)))
			continue;
		if (apply_type(p, owner, entry, spelling, is_complete))
			return -ENOMEM;
	}
	return 0;
}

/* Without the module, or if its build found none, there are no declarations. That is no error. */
static int read_declarations(struct parser *p, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err;

	if (!p->types->snap->caps.is_running || p->types->snap->no_module_tables)
		return 0;
	err = kmapx_module_file_open(KMAPX_DECLARATIONS_FILE, &lines, error);
	if (err)
		return err == -ENOMEM ? err : 0;

	while ((err = kmapx_lines_next(&lines, error)) > 0) {
		bool is_comment = lines.text[0] == '#';

		if (is_comment && strstr(lines.text, " char=signed"))
			p->types->char_is_signed = true;
		if (!is_comment && apply_row(p, lines.text)) {
			err = kmapx_fail_memory(error);
			break;
		}
	}
	kmapx_lines_close(&lines);
	return err;
}

static void parser_deinit(struct parser *p)
{
	free(p->index.at);
}

int kmapx_types_from_headers(struct kmapx_types *types, struct kmapx_error *error)
{
	struct parser p KMAPX_CLEANUP(parser_deinit) = { .types = types };
	const struct kmapx_owner *core = kmapx_core(types->snap);
	int err;

	if (index_names(&p, types->base))
		return kmapx_fail_memory(error);
	err = read_declarations(&p, error);
	if (err)
		return err;

	for (size_t i = 0; i < ARRAY_SIZE(statics); i++) {
		const struct kmapx_entry *entry = kmapx_only_variable(core, statics[i].name, false);

		if (entry && apply_type(&p, core, entry, statics[i].spelling, true))
			return kmapx_fail_memory(error);
	}
	return 0;
}
