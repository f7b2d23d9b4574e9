// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which modules are loaded, and when it is safe to read them.
 *
 * module_mutex is not exported, and a reference would make rmmod fail. But the
 * kernel sends a GOING notification before it frees a module, and a LIVE one
 * before it frees init memory, and our notifier takes the gate. So while we
 * hold the gate, every module that we have a record of stays where it is.
 *
 * Loads and unloads wait at the gate, so it is held only to copy.
 */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/rculist.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "history.h"
#include "layout.h"
#include "loads.h"
#include "modsyms.h"

struct load {
	struct list_head link;
	struct hlist_node hash;
	const struct module *mod;
	u64 id;
	bool was_live;
	/*
	 * It was already going when kmapx was loaded, so its notification may
	 * be past. Only RCU protects it, and only while it is on the list.
	 */
	bool adrift;
	/* The latest description, made when first asked for. */
	struct kmapx_owner *owner;
};

static DEFINE_MUTEX(gate);
static LIST_HEAD(loads); /* by id */
static DEFINE_HASHTABLE(loads_by_module, 7);
static u64 last_id;
static struct kmapx_instant now;
/* A module may have no record, so the next open must scan. */
static bool incomplete;

static struct load *load_find(const struct module *mod)
{
	struct load *load;

	lockdep_assert_held(&gate);
	hash_for_each_possible(loads_by_module, load, hash, (unsigned long)mod)
		if (load->mod == mod)
			return load;
	return NULL;
}

static struct load *load_create(const struct module *mod, gfp_t gfp)
{
	struct load *load = kzalloc(sizeof(*load), gfp | __GFP_NOWARN);

	if (load) {
		load->mod = mod;
		hash_add(loads_by_module, &load->hash, (unsigned long)mod);
	}
	return load;
}

static void load_enlist(struct load *load)
{
	load->id = ++last_id;
	list_add_tail(&load->link, &loads);
}

static void load_destroy(struct load *load)
{
	kmapx_owner_put(load->owner);
	now.generation++;
	hash_del(&load->hash);
	list_del(&load->link);
	kfree(load);
}

/*
 * The list's head is not exported, so the walk starts at ourselves and passes
 * through it. A real module's kobject points back at the module.
 */
static const struct module *next_module(const struct module *mod)
{
	const struct list_head *node = &mod->list;
	const struct module *self;

	do {
		node = rcu_dereference(list_next_rcu(node));
		mod = container_of(node, struct module, list);
		if (mod == THIS_MODULE)
			return NULL;
	} while (copy_from_kernel_nofault(&self, &mod->mkobj.mod, sizeof(self)) || self != mod ||
		 READ_ONCE(mod->state) == MODULE_STATE_UNFORMED);
	return mod;
}

#define for_each_module_rcu(mod) for ((mod) = THIS_MODULE; (mod); (mod) = next_module(mod))

static bool is_listed(const struct module *wanted)
{
	const struct module *mod;

	for_each_module_rcu(mod)
		if (mod == wanted)
			return true;
	return false;
}

/* Makes the records that the notifier didn't. */
static int scan(bool first)
{
	const struct module *mod;
	struct load *load, *next;
	LIST_HEAD(found);
	int err = 0;

	rcu_read_lock();
	for_each_module_rcu(mod) {
		enum module_state state = READ_ONCE(mod->state);
		bool going = state != MODULE_STATE_LIVE && state != MODULE_STATE_COMING;

		if (load_find(mod) || (going && !first))
			continue;
		load = load_create(mod, GFP_ATOMIC);
		if (!load) {
			err = -ENOMEM;
			break;
		}
		load->was_live = state == MODULE_STATE_LIVE;
		load->adrift = going;
		list_add(&load->link, &found);
	}
	rcu_read_unlock();

	/* The kernel lists the newest first. */
	list_for_each_entry_safe(load, next, &found, link)
		load_enlist(load);
	/* A module may be past its notification, and not yet in sysfs. */
	incomplete = err || first;
	return err;
}

/* Returns the module's record, if it has one or can be given one. */
static struct load *track(const struct module *mod, enum module_state state)
{
	struct load *load = load_find(mod);

	/* A record found at COMING was adrift, and its memory has been reused. */
	if (load && state == MODULE_STATE_COMING) {
		load_destroy(load);
		load = NULL;
	}
	/* Until the first scan, a record would get a lower id than older modules. */
	if (!load && state != MODULE_STATE_GOING && last_id) {
		load = load_create(mod, KMAPX_GFP);
		if (load)
			load_enlist(load);
		else
			incomplete = true;
	}
	return load;
}

/* Never reports an error: that would fail somebody else's load. */
static int notify(struct notifier_block *block, unsigned long state, void *mod)
{
	struct kmapx_change change = { .mod = mod, .state = state };
	struct load *load;

	if (state > MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&gate);
	load = track(mod, state);
	if (load && !load->adrift) {
		change.load_id = load->id;
		change.was_live = load->was_live || state == MODULE_STATE_LIVE;
	}
	change.time = kmapx_time_now();
	now.changed = change.time;
	now.generation++;
	mutex_unlock(&gate);

	/* Symbols leave the tables only once they are in the log. */
	kmapx_history_record(&change);

	mutex_lock(&gate);
	load = load_find(mod);
	if (load && state == MODULE_STATE_LIVE)
		load->was_live = true;
	if (load && state == MODULE_STATE_GOING)
		load_destroy(load);
	mutex_unlock(&gate);
	return NOTIFY_OK;
}

/* First in the chain, so that no other notifier can end it before the gate. */
static struct notifier_block notifier = { .notifier_call = notify, .priority = INT_MAX };

static void load_set_owner(struct load *load, struct kmapx_owner *owner)
{
	owner->load_id = load->id;
	kmapx_owner_put(load->owner);
	load->owner = owner;
	now.generation++;
}

static int refresh_pinned(struct load *load)
{
	enum module_state state = READ_ONCE(load->mod->state);
	struct kmapx_owner *owner;
	int err;

	/* Its init memory stays until our notifier has seen it live. */
	if (state == MODULE_STATE_LIVE && !load->was_live)
		state = MODULE_STATE_COMING;
	if (load->owner && load->owner->state == state)
		return 0;
	owner = kmapx_layout_create(state);
	if (!owner)
		return -ENOMEM;
	err = kmapx_layout_read(owner, load->mod, load->was_live);
	if (err)
		kmapx_owner_put(owner);
	else
		load_set_owner(load, owner);
	return err;
}

/* Returns -ENOENT once the module has left the list. */
static int refresh_adrift(struct load *load)
{
	struct kmapx_owner *owner = kmapx_layout_create(MODULE_STATE_GOING);
	bool listed;

	if (!owner)
		return -ENOMEM;
	rcu_read_lock();
	listed = is_listed(load->mod);
	if (listed)
		kmapx_layout_read_blocks(owner, load->mod);
	rcu_read_unlock();

	if (listed && !load->owner)
		load_set_owner(load, owner);
	else
		kmapx_owner_put(owner);
	return listed ? 0 : -ENOENT;
}

static int refresh(struct load *load, bool with_symbols)
{
	int err = load->adrift ? refresh_adrift(load) : refresh_pinned(load);
	struct kmapx_owner *owner = load->owner;

	lockdep_assert_held(&gate);
	if (err || !with_symbols || owner->symtab || owner->rows[KMAPX_SYMBOLS])
		return err;
	owner->symtab = load->adrift ? kmapx_symtab_create() :
				       kmapx_modsyms_read(owner, load->mod, KMAPX_ALL_SYMBOLS);
	return owner->symtab ? 0 : -ENOMEM;
}

/* Copies symbols a module at a time, letting loads and unloads through between. */
static void copy_ahead(void)
{
	struct load *load;
	u64 done = 0, last;

	mutex_lock(&gate);
	last = last_id;
restart:
	list_for_each_entry(load, &loads, link) {
		if (load->id <= done || load->id > last ||
		    (load->owner && load->owner->rows[KMAPX_SYMBOLS]))
			continue;
		done = load->id;
		/* The final pass meets any error again. */
		refresh(load, true);
		mutex_unlock(&gate);
		cond_resched();
		mutex_lock(&gate);
		goto restart;
	}
	mutex_unlock(&gate);
}

/*
 * Appends every module as it is at one instant, oldest first. With
 * @with_symbols, each has either a ->symtab or its symbol rows.
 */
int kmapx_loads_collect(struct kmapx_owners *owners, bool with_symbols,
			struct kmapx_instant *instant)
{
	struct load *load, *next;
	int err;

	if (with_symbols)
		copy_ahead();

	mutex_lock(&gate);
	err = incomplete ? scan(false) : 0;
	list_for_each_entry_safe(load, next, &loads, link) {
		if (err)
			break;
		err = refresh(load, with_symbols);
		if (err == -ENOENT) {
			load_destroy(load);
			err = 0;
		} else if (!err) {
			err = kmapx_owners_add(owners, load->owner);
		}
	}
	*instant = now;
	mutex_unlock(&gate);
	return err;
}

/* Whether @address is in the text of a module that was loaded before @load_id. */
bool kmapx_loads_older_holds(u64 load_id, unsigned long address)
{
	struct kmapx_region text = {};
	struct load *load;

	mutex_lock(&gate);
	list_for_each_entry(load, &loads, link) {
		if (load->id >= load_id || kmapx_region_holds(&text, address))
			break;
		if (!load->adrift)
			text = kmapx_module_block(load->mod, KMAPX_TEXT);
	}
	mutex_unlock(&gate);
	return kmapx_region_holds(&text, address);
}

/* Called in reclaim, which an allocation under the gate may have started. */
bool kmapx_loads_forget_symbols(size_t *freed)
{
	struct load *load;

	if (!mutex_trylock(&gate))
		return false;
	list_for_each_entry(load, &loads, link)
		if (load->owner)
			*freed += kmapx_owner_forget_symbols(load->owner);
	mutex_unlock(&gate);
	return true;
}

int __init kmapx_loads_init(void)
{
	int err = register_module_notifier(&notifier);

	if (err)
		return err;
	mutex_lock(&gate);
	err = scan(true);
	now.changed = kmapx_time_now();
	mutex_unlock(&gate);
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
