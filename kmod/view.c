// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each owner's rows are rendered once and cached. A view is a list of
 * references to them, so it never changes and reading it takes no lock.
 */
#include <linux/err.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "loads.h"
#include "stubs.h"
#include "tables.h"
#include "view.h"
#include "vmlinux.h"

struct piece {
	struct kmapx_text *text;
	size_t end; /* its offset in the file, plus its size */
};

struct kmapx_view {
	KMAPX_VEC(struct piece) pieces;
};

/* Taken before the gate. Module loading never waits for it. */
static DEFINE_MUTEX(view_lock);
static struct kmapx_owner *vmlinux;
/* How often symbol rows that were given back have come out differently when made again. */
static u64 revisions;
/* How many rows reclaim has asked for since the cache was last used or given back. */
static atomic_long_t rows_asked;
static struct shrinker *shrinker;

static size_t piece_start(const struct piece *piece)
{
	return piece->end - piece->text->size;
}

loff_t kmapx_view_size(const struct kmapx_view *view)
{
	return view->pieces.count ? view->pieces.at[view->pieces.count - 1].end : 0;
}

static int append(struct kmapx_view *view, struct kmapx_text *text)
{
	const struct piece piece = { text, kmapx_view_size(view) + text->size };
	int err = kmapx_vec_push(&view->pieces, piece);

	if (!err) {
		kmapx_text_get(text);
		kmapx_text_charge(sizeof(piece));
	}
	return err;
}

static int append_title(struct kmapx_view *view, enum kmapx_table table,
			const struct kmapx_instant *instant, size_t rows)
{
	struct kmapx_text *title = kmapx_table_title(table, instant, rows);
	int err = title ? append(view, title) : -ENOMEM;

	kmapx_text_retire(title);
	return err;
}

static int append_regions(struct kmapx_view *view, const struct kmapx_owners *owners,
			  const struct kmapx_instant *instant)
{
	struct kmapx_text *text = kmapx_table_all_regions(owners);
	int err;

	if (!text)
		return -ENOMEM;
	err = append_title(view, KMAPX_REGIONS, instant, text->rows) ?: append(view, text);
	kmapx_text_retire(text);
	return err;
}

static int render_symbols(struct kmapx_owner *owner)
{
	int err = kmapx_stubs_name(owner);
	struct kmapx_text *rows = err ? NULL : kmapx_table_rows(KMAPX_SYMBOLS, owner);

	if (rows) {
		u64 digest = kmapx_symtab_digest(owner->symtab);

		if (owner->digest && owner->digest != digest)
			revisions++;
		owner->digest = digest;
		kmapx_owner_cache_symbols(owner, rows);
	}
	kmapx_symtab_destroy(owner->symtab);
	owner->symtab = NULL;
	return rows ? 0 : -ENOMEM;
}

static int render(struct kmapx_owner *owner, enum kmapx_table table)
{
	lockdep_assert_held(&view_lock);
	if (owner->rows[table])
		return 0;
	if (table == KMAPX_SYMBOLS)
		return render_symbols(owner);
	owner->rows[table] = kmapx_table_rows(table, owner);
	return owner->rows[table] ? 0 : -ENOMEM;
}

static int append_table(struct kmapx_view *view, enum kmapx_table table,
			const struct kmapx_owners *owners, const struct kmapx_instant *instant)
{
	struct kmapx_owner **first = owners->list.at, **end = first + owners->list.count, **owner;
	size_t rows = 0;
	int err = 0;

	if (table == KMAPX_REGIONS)
		return append_regions(view, owners, instant);
	if (table == KMAPX_MODULES && first < end && *first == vmlinux)
		first++;
	for (owner = first; owner < end; owner++) {
		err = render(*owner, table);
		if (err)
			return err;
		rows += (*owner)->rows[table]->rows;
	}
	err = append_title(view, table, instant, rows);
	for (owner = first; !err && owner < end; owner++)
		err = append(view, (*owner)->rows[table]);
	return err;
}

/* The core's regions and sections come from its symbols, and stay when those are given back. */
static int add_vmlinux(struct kmapx_owners *owners, bool with_symbols)
{
	struct kmapx_owner *fresh;
	int err;

	if (!vmlinux || (with_symbols && !vmlinux->rows[KMAPX_SYMBOLS])) {
		fresh = kmapx_vmlinux_describe();
		if (IS_ERR(fresh))
			return PTR_ERR(fresh);
		fresh->digest = vmlinux ? vmlinux->digest : 0;
		kmapx_owner_put(vmlinux);
		vmlinux = fresh;
		err = render(vmlinux, KMAPX_SYMBOLS);
		if (err)
			return err;
	}
	return kmapx_owners_add(owners, vmlinux);
}

static int fill(struct kmapx_view *view, unsigned long tables)
{
	bool with_symbols = tables & BIT(KMAPX_SYMBOLS);
	struct kmapx_instant instant = {};
	struct kmapx_owners owners = {};
	enum kmapx_table table;
	size_t i;
	int err = 0;

	if (kmapx_text_too_much_held())
		return -ENOBUFS;
	/* Polling "modules" for a new generation must stay cheap. */
	if (tables != BIT(KMAPX_MODULES))
		err = add_vmlinux(&owners, with_symbols);
	if (!err)
		err = kmapx_loads_collect(&owners, with_symbols, &instant);
	/* Before the first title is written, because this can move the generation. */
	for (i = 0; !err && with_symbols && i < owners.list.count; i++)
		err = render(owners.list.at[i], KMAPX_SYMBOLS);
	instant.generation += revisions;
	instant.revision = revisions + 1;
	for (table = 0; !err && table < KMAPX_NR_TABLES; table++)
		if (tables & BIT(table))
			err = append_table(view, table, &owners, &instant);
	if (with_symbols)
		atomic_long_set(&rows_asked, 0);
	kmapx_owners_deinit(&owners);
	return err;
}

struct kmapx_view *kmapx_view_create(unsigned long tables)
{
	struct kmapx_view *view = kzalloc(sizeof(*view), KMAPX_GFP);
	int err;

	if (!view)
		return ERR_PTR(-ENOMEM);
	err = mutex_lock_killable(&view_lock);
	if (!err) {
		err = fill(view, tables);
		mutex_unlock(&view_lock);
	}
	if (err) {
		kmapx_view_destroy(view);
		return ERR_PTR(err);
	}
	return view;
}

void kmapx_view_destroy(struct kmapx_view *view)
{
	struct piece *piece;

	kmapx_vec_for_each(piece, &view->pieces)
		kmapx_text_put(piece->text);
	kmapx_text_charge(-(long)(view->pieces.count * sizeof(*piece)));
	kmapx_vec_free(&view->pieces);
	kfree(view);
}

static const struct piece *piece_at(const struct kmapx_view *view, size_t offset)
{
	size_t low = 0, high = view->pieces.count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (view->pieces.at[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return &view->pieces.at[low];
}

ssize_t kmapx_view_read(const struct kmapx_view *view, char __user *to, size_t count, loff_t *pos)
{
	size_t done = 0;

	if (*pos < 0)
		return -EINVAL;
	while (done < count && *pos < kmapx_view_size(view)) {
		const struct piece *piece = piece_at(view, *pos);
		loff_t offset = *pos - piece_start(piece);
		ssize_t got = simple_read_from_buffer(to + done, count - done, &offset,
						      piece->text->bytes, piece->text->size);

		if (got < 0)
			return done ?: got;
		done += got;
		*pos += got;
	}
	return done;
}

/* Each symbol's row is an object, so reclaim presses on the cache in proportion to its size. */
static unsigned long cache_count(struct shrinker *self, struct shrink_control *control)
{
	return kmapx_cached_symbols();
}

/*
 * Nearly all rows are in the core's one text, which can go only as a whole. So the requests
 * are added up, and the cache goes when they cover it: when a cache of separate objects,
 * unused for as long, would have lost its last.
 */
static unsigned long cache_scan(struct shrinker *self, struct shrink_control *control)
{
	unsigned long cached = kmapx_cached_symbols(), kept;

	if (!cached)
		return SHRINK_STOP;
	if (atomic_long_add_return(control->nr_to_scan, &rows_asked) < cached)
		return 0;
	if (!mutex_trylock(&view_lock))
		return SHRINK_STOP;
	if (vmlinux)
		kmapx_owner_forget_symbols(vmlinux);
	if (kmapx_loads_forget_symbols())
		atomic_long_set(&rows_asked, 0);
	kept = kmapx_cached_symbols();
	mutex_unlock(&view_lock);
	return kept < cached ? cached - kept : SHRINK_STOP;
}

int __init kmapx_views_init(void)
{
	int err;

	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = cache_count;
	shrinker->scan_objects = cache_scan;
	/* Light reclaim asks for one row in 2,048, and makes no call for less than a batch. */
	shrinker->batch = 16;
	err = kmapx_shrinker_register(shrinker);
	if (err)
		shrinker_free(shrinker);
	return err;
}

void kmapx_views_deinit(void)
{
	shrinker_free(shrinker);
	kmapx_owner_put(vmlinux);
}
