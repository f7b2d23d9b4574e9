/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the module's files offer each other, from the open file down to the kernel's data.
 * Unless a comment says otherwise, an int is 0 or a negative errno.
 *
 * Locks: view_lock (view.c) is taken before loads_lock (loads.c). An event reader's own lock is
 * taken before log_lock (events.c). Loading or unloading a module waits only for loads_lock,
 * log_lock and lead_lock (events.c). No lock is taken under the last.
 */
#ifndef KMAPX_INTERNAL_H
#define KMAPX_INTERNAL_H

#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/uuid.h>

#include "../common/holes.h"
#include "owner.h"

#define KMAPX_BIG_ENDIAN IS_ENABLED(CONFIG_CPU_BIG_ENDIAN)

/* files.c */

int kmapx_files_init(bool with_procfs);
void kmapx_files_deinit(void);

/* view.c */

struct kmapx_view;

int kmapx_views_init(void);
void kmapx_views_deinit(void);
/* @tables has a BIT() for each enum kmapx_table. Returns an ERR_PTR() on failure. */
struct kmapx_view *kmapx_view_create(unsigned long tables);
void kmapx_view_destroy(struct kmapx_view *view);
loff_t kmapx_view_size(const struct kmapx_view *view);
ssize_t kmapx_view_read(const struct kmapx_view *view, char __user *to, size_t count, loff_t *pos);

/* loads.c */

/* The moment that a view shows. */
struct kmapx_instant {
	u64 generation;
	/* When a module last came, went or ended its init. */
	struct kmapx_time changed;
	/* While this stays, so do the symbols of each load in each state. 0 in the log's title. */
	u64 revision;
};

int kmapx_loads_init(void);
void kmapx_loads_deinit(void);
/*
 * Appends every module as it is at one instant, oldest first. With @with_symbols, each has either
 * a ->symtab or its symbol rows. Needs view_lock.
 */
int kmapx_loads_collect(struct kmapx_owners *owners, bool with_symbols,
			struct kmapx_instant *instant);
/* Drops the cached symbol rows, or returns false if it would have to wait. Needs view_lock. */
bool kmapx_loads_evict_symbols(void);
/* Whether @address is in the text of a module that was loaded before @load_id. */
bool kmapx_loads_older_holds(u64 load_id, unsigned long address);

/* events.c */

/* One call of the module notifier. */
struct kmapx_change {
	const struct module *mod;
	enum module_state state;
	/* 0 if nothing is known of the module. The event then counts as lost. */
	u64 load_id;
	bool was_live;
	struct kmapx_time time;
};

struct kmapx_event_reader;

struct kmapx_time kmapx_time_now(void);

/* Call once the notifier is in place: the log's title says that nothing later was missed. */
void kmapx_events_init(void);
void kmapx_events_deinit(void);
/* Raises the log's bound from its small idle size to history_kb. */
void kmapx_events_expand(void);
/* Call only from the notifier, which is what keeps the module and its init memory there. */
void kmapx_events_record(const struct kmapx_change *change);

/* Returns an ERR_PTR() on failure. */
struct kmapx_event_reader *kmapx_event_reader_create(void);
void kmapx_event_reader_destroy(struct kmapx_event_reader *reader);
ssize_t kmapx_event_reader_read(struct kmapx_event_reader *reader, char __user *to, size_t count);
__poll_t kmapx_event_reader_poll(struct kmapx_event_reader *reader, struct file *file,
				 poll_table *wait);

/* The least and the greatest that sched_clock() has been seen to be ahead of local_clock(). */
struct kmapx_sched_lead {
	s64 min_ns, max_ns;
};

/* tables.c. Each function returns a text for the caller to retire, or NULL if it can't make one. */

struct kmapx_text *kmapx_table_title(enum kmapx_table table, const struct kmapx_instant *instant,
				     size_t rows);
/* For any table but KMAPX_REGIONS, which is sorted across owners. */
struct kmapx_text *kmapx_table_rows(enum kmapx_table table, const struct kmapx_owner *owner);
struct kmapx_text *kmapx_table_regions(const struct kmapx_owners *owners);
struct kmapx_text *kmapx_table_events_title(struct kmapx_time start, struct kmapx_time now,
					    struct kmapx_sched_lead lead);
struct kmapx_text *kmapx_table_event(const struct kmapx_owner *owner);

/* layout.c, modsyms.c and stubs.c. A module is pinned by loads_lock or by the notifier. */

/* Reads only struct module. With a preallocated @owner it doesn't sleep, so RCU is enough. */
int kmapx_layout_read_regions(struct kmapx_owner *owner, const struct module *mod);
/* Reads a pinned module. Its sections and build-id hold still only once it @was_live. */
int kmapx_layout_read(struct kmapx_owner *owner, const struct module *mod, bool was_live);

enum kmapx_symbol_set {
	KMAPX_ALL_SYMBOLS,
	KMAPX_CODE_SYMBOLS,
	KMAPX_INIT_SYMBOLS,
};

/* Adds a pinned module's symbols and stubs to @symtab, unsorted. @owner has its layout. */
int kmapx_modsyms_read(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		       const struct module *mod, enum kmapx_symbol_set set);

/* Adds the stubs that are in use in a pinned module's core memory to @symtab->stubs. */
int kmapx_stubs_find(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod);
/* Adds the stubs in its init memory. */
int kmapx_stubs_find_init(struct kmapx_symtab *symtab, const struct kmapx_owner *owner);
/* Turns @owner's stubs into symbols, and leaves all its symbols sorted. Takes loads_lock. */
int kmapx_stubs_name(struct kmapx_owner *owner);

/* vmlinux.c */

/* Returns the core kernel with its ->symtab, or an ERR_PTR(). */
struct kmapx_owner *kmapx_vmlinux_create(void);

/* functions.c and variables.c tighten the core's gaps. They read no memory within @holes. */

#ifdef KMAPX_EXTENT_RULE
int kmapx_functions_refine(struct kmapx_symtab *symtab, const struct kmapx_holes *holes);
#else
/* Kbuild names no rule for this architecture, so functions keep their gaps. */
static inline int kmapx_functions_refine(struct kmapx_symtab *symtab,
					 const struct kmapx_holes *holes)
{
	return 0;
}
#endif

int kmapx_variables_refine(struct kmapx_symtab *symtab, const struct kmapx_core_image *image,
			   const struct kmapx_holes *holes);

/* declared.c */

/* Whether the headers were those of the running kernel. If not, the sizes must not be used. */
bool kmapx_declared_fits_kernel(void);
/* Returns the size of the global variable called @name, or 0 if the headers don't settle it. */
unsigned long kmapx_declared_size(const char *name, bool must_be_percpu);
/* Reads the file declarations.gz, which has the types too. */
ssize_t kmapx_declared_read(struct file *file, char __user *to, size_t count, loff_t *pos);

/* pseudofs.c */

/* Which kernel, boot and load of kmapx the tables come from. What can't be learnt is empty. */
struct kmapx_identity {
	char boot_id[UUID_STRING_LEN + 1];
	struct kmapx_build_id build_id;
	/* When kmapx was loaded, in microseconds. This tells the load from the boot's others. */
	u64 instance;
};

extern struct kmapx_identity kmapx_identity;

void kmapx_identity_init(void);
/*
 * Adds the core's symbols with their address, type and name, sorted by address. Returns -EOPNOTSUPP
 * for a kind of file or a form of line that it doesn't know.
 */
int kmapx_kallsyms_read(struct kmapx_symtab *symtab);

#endif
