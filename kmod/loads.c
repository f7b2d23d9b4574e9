// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which modules are loaded, and when it is safe to read them.
 *
 * module_mutex is not exported, and a reference would make rmmod fail. But the
 * kernel sends a GOING notification before it frees a module, and a LIVE one
 * before it frees init memory, and our notifier takes the gate. So while we
 * hold the gate, every module that we have a record of stays where it is.
 *
 * Loads and unloads wait at the gate, so it is held only to copy, one module at
 * a time, into memory that was allocated before. An allocation under it could
 * keep them waiting for as long as reclaim takes.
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
#include "history.h"
#include "identity.h"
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

/* What the next copy goes into. Both are fixed, and NULL once used. */
struct spare {
	struct kmapx_owner *owner;
	struct kmapx_symtab *symtab;
};

static DEFINE_MUTEX(gate);
static LIST_HEAD(loads); /* by id */
static DEFINE_HASHTABLE(loads_by_module, 7);
static size_t nr_loads;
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

static void load_attach(struct load *load, const struct module *mod)
{
	load->mod = mod;
	hash_add(loads_by_module, &load->hash, (unsigned long)mod);
}

static void load_enlist(struct load *load)
{
	load->id = ++last_id;
	list_add_tail(&load->link, &loads);
	WRITE_ONCE(nr_loads, nr_loads + 1);
}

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
 * The list's head is not exported, so the walk starts at ourselves and passes
 * through it. A real module's kobject points back at the module, once it is in
 * sysfs. Until then it is passed over: its load could fail with no notification.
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
		load = kzalloc(sizeof(*load), GFP_ATOMIC | __GFP_NOWARN);
		if (!load) {
			err = -ENOMEM;
			break;
		}
		load_attach(load, mod);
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

/* Returns the module's record. If it needs one it gets @blank, which may be NULL. */
static struct load *track(const struct module *mod, enum module_state state, struct load *blank)
{
	struct load *load = load_find(mod);

	/* A record found at COMING was adrift, and its memory has been reused. */
	if (load && state == MODULE_STATE_COMING) {
		load_destroy(load);
		load = NULL;
	}
	/* Until the first scan, a record would get a lower id than older modules. */
	if (load || state == MODULE_STATE_GOING || !last_id)
		return load;
	if (blank) {
		load_attach(blank, mod);
		load_enlist(blank);
	} else {
		incomplete = true;
	}
	return blank;
}

/*
 * Never reports an error: that would fail somebody else's load.
 *
 * Who may still hold the module: a reader, but only while it has the gate, so each of the two
 * passes through the gate waits for it. After the second pass nobody can find the record, or for
 * LIVE will look at the init memory, and the kernel may free it. Open files hold copies only.
 */
static int notify(struct notifier_block *block, unsigned long state, void *mod)
{
	struct kmapx_change change = { .mod = mod, .state = state };
	struct load *load, *blank = NULL;

	if (state > MODULE_STATE_GOING)
		return NOTIFY_DONE;
	if (state != MODULE_STATE_GOING)
		blank = kzalloc(sizeof(*blank), KMAPX_GFP);

	mutex_lock(&gate);
	load = track(mod, state, blank);
	if (load != blank)
		kfree(blank);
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

/* Replaces what was used, and grows what was too small. */
static int spare_prepare(struct spare *spare, bool with_symbols)
{
	if (!spare->owner)
		spare->owner = kmapx_owner_create();
	if (!spare->owner || kmapx_owner_fix(spare->owner))
		return -ENOMEM;
	if (!with_symbols)
		return 0;
	if (!spare->symtab)
		spare->symtab = kmapx_symtab_create();
	return spare->symtab ? kmapx_symtab_fix(spare->symtab) : -ENOMEM;
}

static int copy_layout(struct load *load, enum module_state state, struct spare *spare)
{
	struct kmapx_owner *owner = spare->owner;
	int err;

	if (!owner)
		return -EAGAIN;
	owner->load_id = load->id;
	owner->state = state;
	owner->has_init = state == MODULE_STATE_COMING;
	err = load->adrift ? kmapx_layout_read_blocks(owner, load->mod) :
			     kmapx_layout_read(owner, load->mod, load->was_live);
	if (err)
		return err;
	kmapx_owner_put(load->owner);
	load->owner = owner;
	spare->owner = NULL;
	now.generation++;
	return 0;
}

static int copy_symbols(struct load *load, struct spare *spare)
{
	struct kmapx_symtab *symtab = spare->symtab;
	int err = 0;

	if (!symtab)
		return -EAGAIN;
	if (!load->adrift)
		err = kmapx_modsyms_read(symtab, load->owner, load->mod, KMAPX_ALL_SYMBOLS);
	if (err)
		return err;
	kmapx_symtab_unfix(symtab);
	load->owner->symtab = symtab;
	spare->symtab = NULL;
	return 0;
}

static int refresh_pinned(struct load *load, struct spare *spare)
{
	enum module_state state = READ_ONCE(load->mod->state);

	/* Its init memory stays until our notifier has seen it live. */
	if (state == MODULE_STATE_LIVE && !load->was_live)
		state = MODULE_STATE_COMING;
	return load->owner && load->owner->state == state ? 0 : copy_layout(load, state, spare);
}

/* Returns -ENOENT once the module has left the list. */
static int refresh_adrift(struct load *load, struct spare *spare)
{
	int err = 0;

	rcu_read_lock();
	if (!is_listed(load->mod))
		err = -ENOENT;
	else if (!load->owner)
		err = copy_layout(load, MODULE_STATE_GOING, spare);
	rcu_read_unlock();
	return err;
}

static int refresh(struct load *load, bool with_symbols, struct spare *spare)
{
	int err = load->adrift ? refresh_adrift(load, spare) : refresh_pinned(load, spare);

	if (err || !with_symbols || load->owner->symtab || load->owner->rows[KMAPX_SYMBOLS])
		return err;
	return copy_symbols(load, spare);
}

/*
 * Returns -EAGAIN, with nothing appended, if there is more to copy than @spare
 * can take. What it did copy is kept, so the next try has less to do.
 */
static int try_collect(struct kmapx_owners *owners, bool with_symbols, struct spare *spare)
{
	int err = incomplete ? scan(false) : 0;
	struct load *load, *next;

	lockdep_assert_held(&gate);
	if (err)
		return err;
	list_for_each_entry_safe(load, next, &loads, link) {
		err = refresh(load, with_symbols, spare);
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

/*
 * Appends every module as it is at one instant, oldest first. With
 * @with_symbols, each has either a ->symtab or its symbol rows.
 */
int kmapx_loads_collect(struct kmapx_owners *owners, bool with_symbols,
			struct kmapx_instant *instant)
{
	struct spare spare = {};
	int err;

	do {
		size_t count = READ_ONCE(nr_loads);

		err = kmapx_vec_reserve(&owners->list, count);
		if (err)
			break;

		mutex_lock(&gate);
		err = try_collect(owners, with_symbols, &spare);
		*instant = now;
		mutex_unlock(&gate);
		if (err != -EAGAIN)
			break;

		cond_resched();
		err = fatal_signal_pending(current) ? -EINTR : spare_prepare(&spare, with_symbols);
	} while (!err);
	kmapx_owner_put(spare.owner);
	kmapx_symtab_destroy(spare.symtab);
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

/* Called in reclaim, which should not wait while a large module is copied. */
bool kmapx_loads_forget_symbols(void)
{
	struct load *load;

	if (!mutex_trylock(&gate))
		return false;
	list_for_each_entry(load, &loads, link)
		if (load->owner)
			kmapx_owner_forget_symbols(load->owner);
	mutex_unlock(&gate);
	return true;
}

int __init kmapx_loads_init(void)
{
	int err;

	/* Has lockdep report any allocation under the gate that could wait for reclaim. */
	fs_reclaim_acquire(GFP_KERNEL);
	might_lock(&gate);
	fs_reclaim_release(GFP_KERNEL);

	/* No change takes less than a microsecond, so this is above any earlier load's last. */
	now.generation = kmapx_identity()->instance;
	err = register_module_notifier(&notifier);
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
