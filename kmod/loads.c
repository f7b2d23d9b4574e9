// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which modules are loaded, and when it is safe to read them.
 *
 * module_mutex is not exported, and a reference would make rmmod fail. But the kernel sends a GOING
 * notification before it frees a module, and a LIVE one before it frees init memory, and our
 * notifier takes loads_lock. So holding loads_lock pins every module that we have a record of.
 *
 * Loads and unloads wait for that lock, so it is held only to copy, one module at a time, into
 * preallocated memory. An allocation under it could keep them waiting for as long as reclaim takes.
 */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/rculist.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "internal.h"

#define LOADS_HASH_BITS 7

/* The record of one load of a module. */
struct load {
	struct list_head link;
	struct hlist_node hash;
	const struct module *mod;
	u64 id;
	bool was_live;
	/*
	 * The module was going when kmapx was loaded, so its notification may be past and
	 * loads_lock does not pin it. Only RCU protects it, and only while it is on the kernel's
	 * list.
	 */
	bool already_unloading;
	/* The latest description, made when first asked for. */
	struct kmapx_owner *owner;
};

/* What the next copy goes into. A member is NULL until it is allocated, and again once used. */
struct prealloc {
	struct kmapx_owner *owner;
	struct kmapx_symtab *symtab;
};

/* Protects the variables below, and each struct load. */
static DEFINE_MUTEX(loads_lock);
static LIST_HEAD(loads); /* by id */
static DEFINE_HASHTABLE(loads_by_module, LOADS_HASH_BITS);
/* Also read without the lock, to size an array beforehand. */
static size_t nr_loads;
static u64 last_id;
static struct kmapx_instant now;
/* A module may have no record, so the next open must scan. */
static bool needs_scan;

static struct load *load_find(const struct module *mod)
{
	struct load *load;

	lockdep_assert_held(&loads_lock);
	hash_for_each_possible(loads_by_module, load, hash, (unsigned long)mod)
		if (load->mod == mod)
			return load;
	return NULL;
}

static void load_hash(struct load *load, const struct module *mod)
{
	lockdep_assert_held(&loads_lock);
	load->mod = mod;
	hash_add(loads_by_module, &load->hash, (unsigned long)mod);
}

static void load_append(struct load *load)
{
	lockdep_assert_held(&loads_lock);
	load->id = ++last_id;
	list_add_tail(&load->link, &loads);
	WRITE_ONCE(nr_loads, nr_loads + 1);
}

/* Needs loads_lock, except at exit, when the notifier and the files are gone. */
static void load_destroy(struct load *load)
{
	kmapx_owner_put(load->owner);
	now.generation++;
	hash_del(&load->hash);
	list_del(&load->link);
	WRITE_ONCE(nr_loads, nr_loads - 1);
	kfree(load);
}

/*
 * @mod may be only the head of the kernel's list. A real module's kobject points back at the
 * module, once it is in sysfs. Until then it is passed over: its load could fail with no
 * notification.
 */
static bool is_formed_module(const struct module *mod)
{
	const struct module *self;

	if (copy_from_kernel_nofault(&self, &mod->mkobj.mod, sizeof(self)) || self != mod)
		return false;
	return READ_ONCE(mod->state) != MODULE_STATE_UNFORMED;
}

/* The list's head is not exported, so the walk starts at ourselves and passes through it. */
static const struct module *next_module(const struct module *mod)
{
	const struct list_head *node = &mod->list;

	do {
		node = rcu_dereference(list_next_rcu(node));
		mod = container_of(node, struct module, list);
		if (mod == THIS_MODULE)
			return NULL;
	} while (!is_formed_module(mod));
	return mod;
}

#define for_each_module_rcu(mod) for ((mod) = THIS_MODULE; (mod); (mod) = next_module(mod))

static bool is_listed_rcu(const struct module *wanted)
{
	const struct module *mod;

	for_each_module_rcu(mod)
		if (mod == wanted)
			return true;
	return false;
}

/* Makes the records that the notifier didn't. */
static int scan_modules(bool is_first_scan)
{
	const struct module *mod;
	struct load *load, *next;
	LIST_HEAD(found);
	int err = 0;

	lockdep_assert_held(&loads_lock);
	rcu_read_lock();
	for_each_module_rcu(mod) {
		enum module_state state = READ_ONCE(mod->state);
		bool going = state != MODULE_STATE_LIVE && state != MODULE_STATE_COMING;

		if (load_find(mod) || (going && !is_first_scan))
			continue;
		load = kzalloc(sizeof(*load), GFP_ATOMIC | __GFP_NOWARN);
		if (!load) {
			err = -ENOMEM;
			break;
		}
		load_hash(load, mod);
		load->was_live = state == MODULE_STATE_LIVE;
		load->already_unloading = going;
		/* The kernel lists the newest first, and this reverses the order. */
		list_add(&load->link, &found);
	}
	rcu_read_unlock();

	list_for_each_entry_safe(load, next, &found, link)
		load_append(load);
	/* At the first scan, a module may be past its notification and not yet in sysfs. */
	needs_scan = err || is_first_scan;
	return err;
}

/* Returns the module's record, or NULL. If it needs a new one it gets @blank, which may be NULL. */
static struct load *load_find_or_add(const struct module *mod, enum module_state state,
				     struct load *blank)
{
	struct load *load = load_find(mod);

	if (load && state != MODULE_STATE_COMING)
		return load;
	/* A record found at COMING was already unloading, and its memory has been reused. */
	if (load)
		load_destroy(load);

	/* Until the first scan, a record would get a lower id than older modules. */
	if (state == MODULE_STATE_GOING || !last_id)
		return NULL;
	if (!blank) {
		needs_scan = true;
		return NULL;
	}
	load_hash(blank, mod);
	load_append(blank);
	return blank;
}

/* Gives @change its load and its time, and moves the generation. */
static void begin_change(struct kmapx_change *change)
{
	struct load *blank = NULL;
	struct load *load;

	if (change->state != MODULE_STATE_GOING)
		blank = kzalloc(sizeof(*blank), KMAPX_GFP);

	mutex_lock(&loads_lock);
	load = load_find_or_add(change->mod, change->state, blank);
	if (load != blank)
		kfree(blank);
	if (load && !load->already_unloading) {
		change->load_id = load->id;
		change->was_live = load->was_live || change->state == MODULE_STATE_LIVE;
	}
	change->time = kmapx_time_now();
	now.changed = change->time;
	now.generation++;
	mutex_unlock(&loads_lock);
}

/* After this nobody can find a GOING module's record, or will read a LIVE one's init memory. */
static void finish_change(const struct kmapx_change *change)
{
	struct load *load;

	mutex_lock(&loads_lock);
	load = load_find(change->mod);
	if (load && change->state == MODULE_STATE_LIVE)
		load->was_live = true;
	if (load && change->state == MODULE_STATE_GOING)
		load_destroy(load);
	mutex_unlock(&loads_lock);
}

/*
 * Never reports an error: that would fail somebody else's load.
 *
 * A reader uses the module only while it holds loads_lock, so each of the two steps that take the
 * lock waits for it. Open files hold copies only. So when this returns, the kernel may free memory.
 */
static int module_notify(struct notifier_block *block, unsigned long state, void *mod)
{
	struct kmapx_change change = { .mod = mod, .state = state };

	if (state > MODULE_STATE_GOING)
		return NOTIFY_DONE;

	begin_change(&change);
	/* Symbols leave the tables only once they are in the log. */
	kmapx_events_record(&change);
	finish_change(&change);
	return NOTIFY_OK;
}

static struct notifier_block notifier = {
	.notifier_call = module_notify,
	/* First in the chain, so that no other notifier can end it before ours. */
	.priority = INT_MAX,
};

/* Replaces what was used, and grows what was too small. */
static int prealloc_refill(struct prealloc *prealloc, bool with_symbols)
{
	int err;

	if (!prealloc->owner)
		prealloc->owner = kmapx_owner_create();
	if (!prealloc->owner)
		return -ENOMEM;
	err = kmapx_owner_prealloc(prealloc->owner);
	if (err || !with_symbols)
		return err;

	if (!prealloc->symtab)
		prealloc->symtab = kmapx_symtab_create();
	if (!prealloc->symtab)
		return -ENOMEM;
	return kmapx_symtab_prealloc(prealloc->symtab);
}

static int copy_layout(struct load *load, enum module_state state, struct prealloc *prealloc)
{
	struct kmapx_owner *owner = prealloc->owner;
	int err;

	lockdep_assert_held(&loads_lock);
	if (!owner)
		return -EAGAIN;

	owner->load_id = load->id;
	owner->state = state;
	owner->has_init = state == MODULE_STATE_COMING;
	if (load->already_unloading)
		err = kmapx_layout_read_regions(owner, load->mod);
	else
		err = kmapx_layout_read(owner, load->mod, load->was_live);
	if (err)
		return err;

	kmapx_owner_put(load->owner);
	load->owner = owner;
	prealloc->owner = NULL;
	now.generation++;
	return 0;
}

static int copy_symbols(struct load *load, struct prealloc *prealloc)
{
	struct kmapx_symtab *symtab = prealloc->symtab;
	int err;

	lockdep_assert_held(&loads_lock);
	if (!symtab)
		return -EAGAIN;

	/* A module that is not pinned gets an empty symtab. */
	if (!load->already_unloading) {
		err = kmapx_modsyms_read(symtab, load->owner, load->mod, KMAPX_ALL_SYMBOLS);
		if (err)
			return err;
	}

	kmapx_symtab_allow_growth(symtab);
	load->owner->symtab = symtab;
	prealloc->symtab = NULL;
	return 0;
}

static int refresh_pinned(struct load *load, struct prealloc *prealloc)
{
	enum module_state state = READ_ONCE(load->mod->state);

	/* The module's init memory stays until our notifier has seen it live. */
	if (state == MODULE_STATE_LIVE && !load->was_live)
		state = MODULE_STATE_COMING;
	if (load->owner && load->owner->state == state)
		return 0;
	return copy_layout(load, state, prealloc);
}

/* Returns -ENOENT once the module has left the kernel's list. */
static int refresh_already_unloading(struct load *load, struct prealloc *prealloc)
{
	int err = 0;

	rcu_read_lock();
	if (!is_listed_rcu(load->mod))
		err = -ENOENT;
	else if (!load->owner)
		err = copy_layout(load, MODULE_STATE_GOING, prealloc);
	rcu_read_unlock();
	return err;
}

/* Brings @load->owner up to date. */
static int load_refresh(struct load *load, bool with_symbols, struct prealloc *prealloc)
{
	int err;

	if (load->already_unloading)
		err = refresh_already_unloading(load, prealloc);
	else
		err = refresh_pinned(load, prealloc);
	if (err || !with_symbols)
		return err;

	if (load->owner->symtab || load->owner->rows[KMAPX_SYMBOLS])
		return 0;
	return copy_symbols(load, prealloc);
}

/*
 * Returns -EAGAIN, with nothing appended, if there is more to copy than @prealloc can take. What
 * was copied is kept, so the next try has less to do.
 */
static int try_collect(struct kmapx_owners *owners, bool with_symbols, struct prealloc *prealloc)
{
	struct load *load, *next;
	int err;

	lockdep_assert_held(&loads_lock);
	if (needs_scan) {
		err = scan_modules(false);
		if (err)
			return err;
	}

	list_for_each_entry_safe(load, next, &loads, link) {
		err = load_refresh(load, with_symbols, prealloc);
		if (err == -ENOENT)
			load_destroy(load);
		else if (err)
			return err;
	}

	if (owners->list.room - owners->list.count < nr_loads)
		return -EAGAIN;
	/* With that room, this neither allocates nor fails. */
	list_for_each_entry(load, &loads, link)
		kmapx_owners_add(owners, load->owner);
	return 0;
}

int kmapx_loads_collect(struct kmapx_owners *owners, bool with_symbols,
			struct kmapx_instant *instant)
{
	struct prealloc prealloc = {};
	int err;

	for (;;) {
		size_t count = READ_ONCE(nr_loads);

		err = kmapx_vec_reserve(&owners->list, count);
		if (err)
			break;

		mutex_lock(&loads_lock);
		err = try_collect(owners, with_symbols, &prealloc);
		*instant = now;
		mutex_unlock(&loads_lock);
		if (err != -EAGAIN)
			break;

		cond_resched();
		if (fatal_signal_pending(current)) {
			err = -EINTR;
			break;
		}
		err = prealloc_refill(&prealloc, with_symbols);
		if (err)
			break;
	}

	kmapx_owner_put(prealloc.owner);
	kmapx_symtab_destroy(prealloc.symtab);
	return err;
}

bool kmapx_loads_older_holds(u64 load_id, unsigned long address)
{
	bool found = false;
	struct load *load;

	mutex_lock(&loads_lock);
	list_for_each_entry(load, &loads, link) {
		struct kmapx_region text;

		if (load->id >= load_id)
			break;
		if (load->already_unloading)
			continue;
		text = kmapx_module_region(load->mod, KMAPX_TEXT);
		if (kmapx_region_holds(&text, address)) {
			found = true;
			break;
		}
	}
	mutex_unlock(&loads_lock);
	return found;
}

bool kmapx_loads_evict_symbols(void)
{
	struct load *load;

	/* The caller is reclaim, which should not wait while a large module is copied. */
	if (!mutex_trylock(&loads_lock))
		return false;
	list_for_each_entry(load, &loads, link)
		if (load->owner)
			kmapx_owner_evict_symbols(load->owner);
	mutex_unlock(&loads_lock);
	return true;
}

int __init kmapx_loads_init(void)
{
	int err;

	/* Has lockdep report any allocation under loads_lock that could wait for reclaim. */
	fs_reclaim_acquire(GFP_KERNEL);
	might_lock(&loads_lock);
	fs_reclaim_release(GFP_KERNEL);

	/* No change takes less than a microsecond, so this is above any earlier load's last. */
	now.generation = kmapx_identity.instance;
	err = register_module_notifier(&notifier);
	if (err)
		return err;

	mutex_lock(&loads_lock);
	err = scan_modules(true);
	now.changed = kmapx_time_now();
	mutex_unlock(&loads_lock);
	if (err)
		kmapx_loads_deinit();
	return err;
}

void kmapx_loads_deinit(void)
{
	struct load *load, *next;

	unregister_module_notifier(&notifier);
	list_for_each_entry_safe(load, next, &loads, link)
		load_destroy(load);
}
