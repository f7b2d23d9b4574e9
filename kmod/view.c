// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Views, and the cache behind them. A view is what one open file shows: some tables, as they were
 * at one instant. Each owner's rows are rendered once and cached. A view is a list of references to
 * those texts, so it never changes and reading it takes no lock.
 */
#include <linux/err.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "internal.h"

/* Light reclaim asks for one row in 2,048, and makes no call for less than a batch. */
#define SHRINKER_BATCH 16

struct segment {
	struct kmapx_text *text;
	/* The offset in the file at which the text ends. */
	size_t end;
};

struct kmapx_view {
	KMAPX_VEC(struct segment) segments;
};

/* Protects vmlinux, nr_revisions and each owner's cache. Module loading never waits for it. */
static DEFINE_MUTEX(view_lock);
static struct kmapx_owner *vmlinux;
/* How often evicted symbol rows have come out differently when rendered again. */
static u64 nr_revisions;

static struct shrinker *shrinker;
/* How many rows reclaim has asked for since the cache was last used or evicted. */
static atomic_long_t rows_requested;

loff_t kmapx_view_size(const struct kmapx_view *view)
{
	if (!view->segments.count)
		return 0;
	return view->segments.at[view->segments.count - 1].end;
}

/* Takes a reference of its own. */
static int append_text(struct kmapx_view *view, struct kmapx_text *text)
{
	const struct segment segment = { .text = text, .end = kmapx_view_size(view) + text->size };
	int err;

	err = kmapx_vec_push(&view->segments, segment);
	if (err)
		return err;
	kmapx_text_get(text);
	kmapx_readers_charge(sizeof(segment));
	return 0;
}

static int append_title(struct kmapx_view *view, enum kmapx_table table,
			const struct kmapx_instant *instant, size_t rows)
{
	struct kmapx_text *title = kmapx_table_title(table, instant, rows);
	int err;

	if (!title)
		return -ENOMEM;
	err = append_text(view, title);
	kmapx_text_retire(title);
	return err;
}

/* The regions are sorted across owners, so their rows are not cached. */
static int append_regions(struct kmapx_view *view, const struct kmapx_owners *owners,
			  const struct kmapx_instant *instant)
{
	struct kmapx_text *text = kmapx_table_regions(owners);
	int err;

	if (!text)
		return -ENOMEM;
	err = append_title(view, KMAPX_REGIONS, instant, text->rows);
	if (err)
		goto out;
	err = append_text(view, text);
out:
	kmapx_text_retire(text);
	return err;
}

/* Frees @owner->symtab, even on failure. */
static int cache_symbols(struct kmapx_owner *owner)
{
	struct kmapx_text *rows;
	u64 digest;
	int err;

	lockdep_assert_held(&view_lock);
	err = kmapx_stubs_name(owner);
	if (err)
		goto out;
	rows = kmapx_table_rows(KMAPX_SYMBOLS, owner);
	if (!rows) {
		err = -ENOMEM;
		goto out;
	}

	digest = kmapx_symtab_digest(owner->symtab);
	if (owner->digest && owner->digest != digest)
		nr_revisions++;
	owner->digest = digest;
	kmapx_owner_cache_symbols(owner, rows);
out:
	kmapx_symtab_destroy(owner->symtab);
	owner->symtab = NULL;
	return err;
}

/* Makes sure that @owner->rows[@table] is there. */
static int cache_rows(struct kmapx_owner *owner, enum kmapx_table table)
{
	lockdep_assert_held(&view_lock);
	if (owner->rows[table])
		return 0;
	if (table == KMAPX_SYMBOLS)
		return cache_symbols(owner);

	owner->rows[table] = kmapx_table_rows(table, owner);
	if (!owner->rows[table])
		return -ENOMEM;
	return 0;
}

static bool has_rows_in(const struct kmapx_owner *owner, enum kmapx_table table)
{
	return table != KMAPX_MODULES || owner != vmlinux;
}

static int append_table(struct kmapx_view *view, enum kmapx_table table,
			const struct kmapx_owners *owners, const struct kmapx_instant *instant)
{
	struct kmapx_owner **owner;
	size_t rows = 0;
	int err;

	if (table == KMAPX_REGIONS)
		return append_regions(view, owners, instant);

	kmapx_vec_for_each(owner, &owners->list) {
		if (!has_rows_in(*owner, table))
			continue;
		err = cache_rows(*owner, table);
		if (err)
			return err;
		rows += (*owner)->rows[table]->rows;
	}

	err = append_title(view, table, instant, rows);
	if (err)
		return err;
	kmapx_vec_for_each(owner, &owners->list) {
		if (!has_rows_in(*owner, table))
			continue;
		err = append_text(view, (*owner)->rows[table]);
		if (err)
			return err;
	}
	return 0;
}

/* The core's regions and sections come from its symbols, and stay when those are evicted. */
static int refresh_vmlinux(bool with_symbols)
{
	struct kmapx_owner *fresh;

	lockdep_assert_held(&view_lock);
	if (vmlinux && (!with_symbols || vmlinux->rows[KMAPX_SYMBOLS]))
		return 0;

	fresh = kmapx_vmlinux_create();
	if (IS_ERR(fresh))
		return PTR_ERR(fresh);
	if (vmlinux)
		fresh->digest = vmlinux->digest;
	kmapx_owner_put(vmlinux);
	vmlinux = fresh;
	return cache_symbols(vmlinux);
}

/* Gathers the owners that @tables need, as they are at one @instant. */
static int collect_owners(struct kmapx_owners *owners, unsigned long tables,
			  struct kmapx_instant *instant)
{
	bool with_symbols = tables & BIT(KMAPX_SYMBOLS);
	struct kmapx_owner **owner;
	int err;

	lockdep_assert_held(&view_lock);

	/* Polling "modules" for a new generation must stay cheap. */
	if (tables != BIT(KMAPX_MODULES)) {
		err = refresh_vmlinux(with_symbols);
		if (err)
			return err;
		err = kmapx_owners_add(owners, vmlinux);
		if (err)
			return err;
	}
	err = kmapx_loads_collect(owners, with_symbols, instant);
	if (err)
		return err;

	/* Symbols are rendered before any title is, because that can move the generation. */
	if (with_symbols) {
		kmapx_vec_for_each(owner, &owners->list) {
			err = cache_rows(*owner, KMAPX_SYMBOLS);
			if (err)
				return err;
		}
	}
	instant->generation += nr_revisions;
	instant->revision = nr_revisions + 1;
	return 0;
}

static int fill_view(struct kmapx_view *view, unsigned long tables)
{
	struct kmapx_instant instant = {};
	struct kmapx_owners owners = {};
	enum kmapx_table table;
	int err;

	if (kmapx_readers_over_limit())
		return -ENOBUFS;

	err = collect_owners(&owners, tables, &instant);
	if (err)
		goto out;
	for (table = 0; table < KMAPX_NR_TABLES; table++) {
		if (!(tables & BIT(table)))
			continue;
		err = append_table(view, table, &owners, &instant);
		if (err)
			goto out;
	}
out:
	if (tables & BIT(KMAPX_SYMBOLS))
		atomic_long_set(&rows_requested, 0);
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
	if (err)
		goto err_destroy;
	err = fill_view(view, tables);
	mutex_unlock(&view_lock);
	if (err)
		goto err_destroy;
	return view;

err_destroy:
	kmapx_view_destroy(view);
	return ERR_PTR(err);
}

void kmapx_view_destroy(struct kmapx_view *view)
{
	struct segment *segment;

	kmapx_vec_for_each(segment, &view->segments)
		kmapx_text_put(segment->text);
	kmapx_readers_uncharge(view->segments.count * sizeof(*segment));
	kmapx_vec_free(&view->segments);
	kfree(view);
}

/* @offset must be less than the view's size. */
static const struct segment *segment_at(const struct kmapx_view *view, size_t offset)
{
	size_t low = 0;
	size_t high = view->segments.count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (view->segments.at[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return &view->segments.at[low];
}

ssize_t kmapx_view_read(const struct kmapx_view *view, char __user *to, size_t count, loff_t *pos)
{
	size_t done = 0;

	if (*pos < 0)
		return -EINVAL;

	while (done < count && *pos < kmapx_view_size(view)) {
		const struct segment *segment = segment_at(view, *pos);
		const struct kmapx_text *text = segment->text;
		loff_t offset = *pos - (segment->end - text->size);
		ssize_t got;

		got = simple_read_from_buffer(to + done, count - done, &offset, text->bytes,
					      text->size);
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
	return kmapx_nr_cached_symbols();
}

/*
 * Nearly all rows are in the core's one text, which can go only as a whole. So the requests are
 * added up, and the cache goes when they cover it: when a cache of separate objects, unused for as
 * long, would have lost its last.
 */
static unsigned long cache_scan(struct shrinker *self, struct shrink_control *control)
{
	unsigned long cached = kmapx_nr_cached_symbols();
	unsigned long kept;

	if (!cached)
		return SHRINK_STOP;
	if (atomic_long_add_return(control->nr_to_scan, &rows_requested) < cached)
		return 0;

	if (!mutex_trylock(&view_lock))
		return SHRINK_STOP;
	if (vmlinux)
		kmapx_owner_evict_symbols(vmlinux);
	if (kmapx_loads_evict_symbols())
		atomic_long_set(&rows_requested, 0);
	kept = kmapx_nr_cached_symbols();
	mutex_unlock(&view_lock);

	if (kept >= cached)
		return SHRINK_STOP;
	return cached - kept;
}

int __init kmapx_views_init(void)
{
	int err;

	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = cache_count;
	shrinker->scan_objects = cache_scan;
	shrinker->batch = SHRINKER_BATCH;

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
