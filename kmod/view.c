// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each owner's rows are rendered once and cached. A view is a list of
 * references to them, so it never changes and reading it takes no lock.
 */
#include <linux/err.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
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
/* Sizes are worked out from live code, so a fresh start is a new generation. */
static u64 vmlinux_drops;
static bool has_symbol_rows;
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

static int render(struct kmapx_owner *owner, enum kmapx_table table)
{
	lockdep_assert_held(&view_lock);
	if (owner->rows[table])
		return 0;
	if (table != KMAPX_SYMBOLS || !kmapx_stubs_name(owner))
		owner->rows[table] = kmapx_table_rows(table, owner);
	if (table == KMAPX_SYMBOLS) {
		kmapx_symtab_destroy(owner->symtab);
		owner->symtab = NULL;
		WRITE_ONCE(has_symbol_rows, true);
	}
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

static int add_vmlinux(struct kmapx_owners *owners)
{
	struct kmapx_owner *owner;
	int err;

	if (!vmlinux) {
		owner = kmapx_vmlinux_describe();
		if (IS_ERR(owner))
			return PTR_ERR(owner);
		err = render(owner, KMAPX_SYMBOLS);
		if (err) {
			kmapx_owner_put(owner);
			return err;
		}
		vmlinux = owner;
	}
	return kmapx_owners_add(owners, vmlinux);
}

static int fill(struct kmapx_view *view, unsigned long tables)
{
	struct kmapx_owners owners = {};
	enum kmapx_table table;
	struct kmapx_instant instant = {};
	int err = 0;

	if (kmapx_text_too_much_held())
		return -ENOBUFS;
	/* Polling "modules" for a new generation must stay cheap. */
	if (tables != BIT(KMAPX_MODULES))
		err = add_vmlinux(&owners);
	if (!err)
		err = kmapx_loads_collect(&owners, tables & BIT(KMAPX_SYMBOLS), &instant);
	instant.generation += vmlinux_drops;
	for (table = 0; !err && table < KMAPX_NR_TABLES; table++)
		if (tables & BIT(table))
			err = append_table(view, table, &owners, &instant);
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

/* The cache is given back as a whole, so it counts as one batch. */
static unsigned long cache_count(struct shrinker *self, struct shrink_control *control)
{
	return READ_ONCE(has_symbol_rows) ? SZ_1K : 0;
}

static unsigned long cache_scan(struct shrinker *self, struct shrink_control *control)
{
	size_t freed = 0;

	if (!mutex_trylock(&view_lock))
		return SHRINK_STOP;
	if (kmapx_loads_forget_symbols(&freed) && vmlinux &&
	    !kmapx_text_is_shared(vmlinux->rows[KMAPX_SYMBOLS])) {
		freed += kmapx_owner_forget_symbols(vmlinux);
		kmapx_owner_put(vmlinux);
		vmlinux = NULL;
		vmlinux_drops++;
		WRITE_ONCE(has_symbol_rows, false);
	}
	mutex_unlock(&view_lock);
	return freed ? control->nr_to_scan : SHRINK_STOP;
}

int __init kmapx_views_init(void)
{
	int err;

	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = cache_count;
	shrinker->scan_objects = cache_scan;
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
