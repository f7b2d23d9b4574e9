// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Searches a view of the kernel. The past is read straight from the table of loads.
 *
 * Each symtab has its own index by name, so a search by name only has to choose which owners to
 * ask. An owner's number is its place among the snapshot's owners, or for the past among the
 * loads. The name index holds lists of such numbers. The core is in none, and is asked first.
 */
#include "log/view.h"
#include "alloc/alloc.h"

#define NO_OWNER SIZE_MAX
/* With fewer lists the index is quicker to make, and a search asks more owners in vain. */
#define SYMBOLS_PER_LIST 4
/* Asking one owner costs about as much as indexing this many symbols. */
#define SYMBOLS_PER_PROBE 4
/* With this many bits, about one in 30 absent names is a false positive. */
#define NAME_BITS_PER_SYMBOL 32

struct owner_list {
	/* Ascending. */
	KMAPX_ARRAY(uint32_t) numbers;
	/* For the past, once needed: gives the positions in @numbers of one moment's loads. */
	struct kmapx_range_index *by_moment;
};

/* A hash table that keeps no keys: a list has the owners of all the keys that fall in it. */
struct owner_table {
	struct owner_list *lists;
	size_t count;
};

struct kmapx_name_index {
	/* These are made by the first search. */
	struct owner_list all, generated;
	struct owner_table by_owner_name;
	size_t nr_symbols;

	/* Made only once asking every owner has cost as much, so that one question stays cheap. */
	struct owner_table by_symbol_name;
	/* Made with it. Each symbol's name sets one of these bits, by its hash. */
	uint8_t *name_bits;
	size_t nr_name_bits;
	size_t nr_probes;

	/* For KMAPX_VIEW_EVER, once needed. */
	struct kmapx_distinct *distinct;
};

static void list_deinit(struct owner_list *list)
{
	if (list->by_moment)
		kmapx_range_index_deinit(list->by_moment);
	free(list->by_moment);
	free(list->numbers.at);
}

static void list_add(struct owner_list *list, uint32_t number)
{
	size_t count = list->numbers.count;

	if (!count || list->numbers.at[count - 1] != number)
		xarray_push(&list->numbers, number);
}

static size_t power_of_two_from(size_t least)
{
	size_t power = 1;

	while (power < least)
		power *= 2;
	return power;
}

static void table_init(struct owner_table *table, size_t min_count)
{
	table->count = power_of_two_from(min_count);
	table->lists = xcalloc(table->count, sizeof(*table->lists));
}

static void table_deinit(struct owner_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		list_deinit(&table->lists[i]);
	free(table->lists);
}

static size_t hash_key(const char *key, size_t length)
{
	return (size_t)(kmapx_hash(0, key, length) >> 32);
}

static struct owner_list *table_list(const struct owner_table *table, size_t hash)
{
	return &table->lists[hash & (table->count - 1)];
}

void kmapx_view_init(struct kmapx_view *view, enum kmapx_view_kind kind,
		     const struct kmapx_snapshot *snap)
{
	*view = (struct kmapx_view){
		.kind = kind,
		.snap = snap,
		.names = xcalloc(1, sizeof(*view->names)),
	};
}

void kmapx_view_deinit(struct kmapx_view *view)
{
	struct kmapx_name_index *names = view->names;

	if (!names)
		return;
	list_deinit(&names->all);
	list_deinit(&names->generated);
	table_deinit(&names->by_owner_name);
	table_deinit(&names->by_symbol_name);
	free(names->name_bits);
	kmapx_distinct_destroy(names->distinct);
	free(names);
	*view = (struct kmapx_view){ 0 };
}

const struct kmapx_distinct *kmapx_view_distinct(const struct kmapx_view *view)
{
	if (!view->names->distinct)
		view->names->distinct = kmapx_distinct_create(view->snap->loads);
	return view->names->distinct;
}

const struct kmapx_region *kmapx_view_region(const struct kmapx_view *view, uint64_t address)
{
	const struct kmapx_region *region = kmapx_region_find(view->snap, address);
	const struct kmapx_load_region *then;

	if (view->kind == KMAPX_VIEW_SNAPSHOT || (region && kmapx_owner_is_core(region->owner)))
		return region;
	if (view->kind != KMAPX_VIEW_PAST)
		return NULL;
	then = kmapx_loads_find(view->snap->loads, view->moment, address);
	return then ? then->region : NULL;
}

bool kmapx_view_lookup(const struct kmapx_view *view, uint64_t address, struct kmapx_symbol *symbol)
{
	const struct kmapx_region *region;

	if (view->kind == KMAPX_VIEW_SNAPSHOT)
		return kmapx_lookup(view->snap, address, symbol);
	region = kmapx_view_region(view, address);
	return region && kmapx_lookup(region->owner->snapshot, address, symbol);
}

const struct kmapx_event *kmapx_view_find_gone(const struct kmapx_view *view, uint64_t address,
					       struct kmapx_symbol *symbol)
{
	if (view->kind == KMAPX_VIEW_SNAPSHOT)
		return kmapx_find_gone(view->snap, address, symbol);
	if (view->kind != KMAPX_VIEW_PAST || kmapx_view_region(view, address))
		return NULL;
	return kmapx_find_freed(view->snap->loads, view->moment, address, symbol);
}

static bool shows_loads(const struct kmapx_view *view)
{
	return view->kind == KMAPX_VIEW_PAST || view->kind == KMAPX_VIEW_EVER;
}

/* Whether a load has nothing to show but what a later one does. */
static bool is_repeated_load(const struct kmapx_view *view, size_t number)
{
	const struct kmapx_distinct_load *load;

	if (view->kind != KMAPX_VIEW_EVER)
		return false;
	load = &kmapx_view_distinct(view)->loads[number];
	return !load->has_main && !load->has_init;
}

static const struct kmapx_load *load_at(const struct kmapx_view *view, size_t number)
{
	return &view->snap->loads->list.at[number];
}

static const struct kmapx_owner *owner_at(const struct kmapx_view *view, size_t number)
{
	if (shows_loads(view))
		return load_at(view, number)->module;
	return view->snap->owners.at[number];
}

static struct owner_list *owners_called(const struct kmapx_name_index *names, const char *name)
{
	char plain[KMAPX_FRAME_MODULE_MAX];
	size_t length = strnlen(name, sizeof(plain));

	for (size_t i = 0; i < length; i++)
		plain[i] = (char)(name[i] == '-' ? '_' : name[i]);
	return table_list(&names->by_owner_name, hash_key(plain, length));
}

/* A search finds "f.cold" for "f" too, so a suffix is left out. */
static size_t hash_symbol(const char *name, size_t length)
{
	const char *suffix = memchr(name, '.', length);

	return hash_key(name, suffix ? (size_t)(suffix - name) : length);
}

static void index_owners(const struct kmapx_view *view)
{
	struct kmapx_name_index *names = view->names;
	const struct kmapx_snapshot *snap = view->snap;
	size_t count = shows_loads(view) ? snap->loads->list.count : snap->owners.count;

	table_init(&names->by_owner_name, count);
	for (uint32_t number = 0; number < count; number++) {
		const struct kmapx_owner *owner = owner_at(view, number);

		if (kmapx_owner_is_core(owner) || is_repeated_load(view, number))
			continue;
		list_add(&names->all, number);
		list_add(owners_called(names, owner->name), number);
		if (owner->type != KMAPX_OWNER_MODULE)
			list_add(&names->generated, number);
		names->nr_symbols += owner->symtab->entries.count;
	}
}

static void index_symtab(struct kmapx_name_index *names, const struct kmapx_owner *owner,
			 uint32_t number)
{
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		const char *name = kmapx_entry_name(owner, entry);
		size_t hash = hash_symbol(name, strlen(name));
		size_t bit = hash & (names->nr_name_bits - 1);

		list_add(table_list(&names->by_symbol_name, hash), number);
		names->name_bits[bit / 8] |= (uint8_t)(1 << bit % 8);
	}
}

static void index_symbols(const struct kmapx_view *view)
{
	struct kmapx_name_index *names = view->names;
	const uint32_t *number;

	table_init(&names->by_symbol_name, names->nr_symbols / SYMBOLS_PER_LIST);
	names->nr_name_bits = power_of_two_from((names->nr_symbols + 1) * NAME_BITS_PER_SYMBOL);
	names->name_bits = xcalloc(names->nr_name_bits / 8, 1);
	kmapx_array_for_each(number, &names->all.numbers) {
		index_symtab(names, owner_at(view, *number), *number);
		if (shows_loads(view) && load_at(view, *number)->init)
			index_symtab(names, load_at(view, *number)->init, *number);
	}
}

/* The owners that may have the symbol @name, or NULL if none has. */
static struct owner_list *owners_having(const struct kmapx_view *view, const char *name,
					size_t length)
{
	struct kmapx_name_index *names = view->names;
	size_t hash, bit;

	if (!names->by_symbol_name.count) {
		names->nr_probes++;
		if (names->nr_probes * SYMBOLS_PER_PROBE < names->nr_symbols)
			return &names->all;
		index_symbols(view);
	}
	hash = hash_symbol(name, length);
	bit = hash & (names->nr_name_bits - 1);
	if (!(names->name_bits[bit / 8] & 1 << bit % 8))
		return NULL;
	return table_list(&names->by_symbol_name, hash);
}

bool kmapx_view_may_have_outside_core(const struct kmapx_view *view, const char *name,
				      size_t length)
{
	if (!view->names->by_owner_name.count)
		index_owners(view);
	return owners_having(view, name, length);
}

static void index_moments(const struct kmapx_view *view, struct owner_list *list)
{
	struct kmapx_range *ranges = xcalloc(list->numbers.count, sizeof(*ranges));

	for (size_t i = 0; i < list->numbers.count; i++) {
		const struct kmapx_load *load = load_at(view, list->numbers.at[i]);

		ranges[i] = (struct kmapx_range){ .first = load->maybe_from, .last = load->to - 1 };
	}
	list->by_moment = xcalloc(1, sizeof(*list->by_moment));
	xcheck(kmapx_range_index_init(list->by_moment, ranges, list->numbers.count));
	free(ranges);
}

/* The first position in @list, from @first on, whose load is in @view; or the list's length. */
static size_t skip_absent_loads(const struct kmapx_view *view, struct owner_list *list,
				size_t first)
{
	size_t lowest = list->numbers.count;
	struct kmapx_range_search runs;

	if (!list->by_moment)
		index_moments(view, list);
	runs = kmapx_range_search_start(list->by_moment, view->moment, view->moment);
	while (kmapx_range_search_next(&runs)) {
		size_t i;

		kmapx_array_bisect(i, &runs, runs.at[i] < first);
		if (i < runs.count)
			lowest = kmapx_min(lowest, (size_t)runs.at[i]);
	}
	return lowest;
}

/* The next owner in @list for @search to ask, or NO_OWNER. */
static size_t next_in_list(const struct kmapx_search *search, struct owner_list *list)
{
	size_t i;

	kmapx_array_bisect(i, &list->numbers, list->numbers.at[i] < search->next_number);
	if (i < list->numbers.count && search->view->kind == KMAPX_VIEW_PAST)
		i = skip_absent_loads(search->view, list, i);
	return i < list->numbers.count ? list->numbers.at[i] : NO_OWNER;
}

/* The number of the owner that holds @address. NO_OWNER for the core, or for none. */
static size_t find_holder(const struct kmapx_view *view, uint64_t address)
{
	const struct kmapx_loads *loads = view->snap->loads;
	const struct kmapx_load_region *then;
	const struct kmapx_region *region;

	if (view->kind == KMAPX_VIEW_PAST) {
		then = kmapx_loads_find(loads, view->moment, address);
		return then ? (size_t)(then->load - loads->list.at) : NO_OWNER;
	}
	region = kmapx_region_find(view->snap, address);
	return region && !kmapx_owner_is_core(region->owner) ? region->owner->index : NO_OWNER;
}

/* Returns false if the address says nothing of which owners to ask. */
static bool next_by_address(const struct kmapx_search *search, size_t *number)
{
	const struct kmapx_view *view = search->view;
	size_t before = find_holder(view, search->address - 1);
	size_t at = find_holder(view, search->address);

	/* Regions that were inferred from the symbols leave out a symbol that has no size. */
	if (before == NO_OWNER && at == NO_OWNER && !view->snap->caps.has_exact_regions)
		return false;
	*number = kmapx_min(before, at);
	if (*number < search->next_number)
		*number = kmapx_max(before, at);
	if (*number < search->next_number)
		*number = NO_OWNER;
	return true;
}

/* The next owner for @search to ask, or NO_OWNER. may_be_frame_in_module() relies on this. */
static size_t choose_owner(const struct kmapx_search *search)
{
	struct kmapx_name_index *names = search->view->names;
	struct owner_list *list;
	size_t number;

	if (search->view->kind == KMAPX_VIEW_CORE)
		return NO_OWNER;
	if (!names->by_owner_name.count)
		index_owners(search->view);
	if (search->owner)
		return next_in_list(search, owners_called(names, search->owner));
	if (search->skips_modules)
		return next_in_list(search, &names->generated);
	if (search->address && search->view->kind != KMAPX_VIEW_EVER &&
	    next_by_address(search, &number))
		return number;
	list = owners_having(search->view, search->name, search->name_length);
	return list ? next_in_list(search, list) : NO_OWNER;
}

static bool cursor_wants_entry(const struct kmapx_search_cursor *cursor)
{
	const struct kmapx_region *region;
	bool is_init;

	if (cursor->wants == KMAPX_WANT_ALL)
		return true;
	region = kmapx_owner_region_at(cursor->owner, cursor->entry->address);
	is_init = region && region->kind == KMAPX_INIT_TEXT;
	return is_init == (cursor->wants == KMAPX_WANT_INIT);
}

static void cursor_advance(struct kmapx_search_cursor *cursor, const struct kmapx_search *search)
{
	do
		cursor->entry = kmapx_symtab_find_word(cursor->owner->symtab, search->name,
						       search->name_length, cursor->entry);
	while (cursor->entry && !cursor_wants_entry(cursor));
}

/* A load has one cursor for its init code, and one for the rest. */
static void enter_load(struct kmapx_search *search, size_t number)
{
	const struct kmapx_view *view = search->view;
	const struct kmapx_load *load = load_at(view, number);
	struct kmapx_distinct_load shown = {
		.has_main = true,
		.has_init = view->moment < load->init_to,
	};

	if (view->kind == KMAPX_VIEW_EVER)
		shown = kmapx_view_distinct(view)->loads[number];
	search->main.wants = KMAPX_WANT_NOT_INIT;
	search->init.wants = KMAPX_WANT_INIT;
	search->init.owner = load->init;
	if (load->init && shown.has_init)
		cursor_advance(&search->init, search);
	if (shown.has_main)
		cursor_advance(&search->main, search);
}

/* Moves on to the next owner, once both cursors have ended. Returns false after the last. */
static bool enter_next_owner(struct kmapx_search *search)
{
	size_t number = choose_owner(search);

	if (number == NO_OWNER)
		return false;
	search->next_number = number + 1;
	search->main.owner = owner_at(search->view, number);
	if (shows_loads(search->view))
		enter_load(search, number);
	else
		cursor_advance(&search->main, search);
	return true;
}

bool kmapx_search_next(struct kmapx_search *search, struct kmapx_symbol *symbol)
{
	struct kmapx_search_cursor *cursor = &search->main;
	const struct kmapx_entry *init;

	if (!search->main.owner) {
		search->main.owner = kmapx_core(search->view->snap);
		if (!search->owner || strcmp(search->owner, search->main.owner->name) == 0)
			cursor_advance(&search->main, search);
	}
	while (!search->main.entry && !search->init.entry)
		if (!enter_next_owner(search))
			return false;
	/* One owner's symbols are given in order of address. */
	init = search->init.entry;
	if (init && (!cursor->entry || init->address < cursor->entry->address))
		cursor = &search->init;
	*symbol = kmapx_symbol_of(cursor->owner, cursor->entry);
	cursor_advance(cursor, search);
	return true;
}
