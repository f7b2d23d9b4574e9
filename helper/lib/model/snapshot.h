/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A snapshot is one kernel at one instant. builder.h makes one, and all else only reads it.
 *
 * Its owners are the core, each module, and each sort of generated code. An owner has regions of
 * memory, sections, and a symtab whose entries are its symbols.
 */
#ifndef KMAPX_MODEL_SNAPSHOT_H
#define KMAPX_MODEL_SNAPSHOT_H

#include <sys/types.h>

#include "common/orc.h"
#include "model/symtab.h"
#include "util/build_id.h"
#include "util/bytes.h"
#include "util/text.h"

/* A set of tables has this bit for each enum kmapx_table in it. */
#define KMAPX_TABLE_BIT(table) (1U << (table))
#define KMAPX_ALL_TABLES (KMAPX_TABLE_BIT(KMAPX_NR_TABLES) - 1)

/* States and kinds that a later release adds are numbered from here, to be written out again. */
#define KMAPX_FIRST_NEW_WORD 16

/* Symbols further apart than this are in different parts of memory, unless something says not. */
#define KMAPX_HOLE_SIZE ((uint64_t)16 << 20)

/* No real type has more pointers, arrays and unnamed members within each other than this. */
#define KMAPX_TYPE_DEPTH_MAX 64

/* Whether arm64's hypervisor has taken its own code from the kernel. Only the module can tell. */
enum kmapx_protected_kvm {
	KMAPX_PROTECTED_KVM_UNKNOWN,
	KMAPX_PROTECTED_KVM_OFF,
	KMAPX_PROTECTED_KVM_ON,
};

/* How sure a kernel's byte order is. uname has one name for both orders of some machines. */
enum kmapx_byte_order_basis {
	KMAPX_BYTE_ORDER_KNOWN,
	/* The user or a saved file has given such a name, and its usual order. */
	KMAPX_BYTE_ORDER_ASSUMED,
	KMAPX_BYTE_ORDER_UNKNOWN,
};

/* How far a machine's local time was ahead of UTC during a boot. Summer time makes it a range. */
struct kmapx_utc_offset {
	bool is_known;
	int64_t min_seconds, max_seconds;
};

/* Which kernel and boot a snapshot is of. The tables' titles carry these facts. */
struct kmapx_kernel {
	/* As "uname -m", "uname -r" and /proc/sys/kernel/random/boot_id give them, or NULL. */
	const char *arch, *release, *boot_id;
	struct kmapx_build_id build_id;
	/* Changes whenever the kmapx module's tables do. */
	uint64_t generation;
	/* In bytes; 0 if unknown. */
	uint64_t page_size;
	/* Which load of the kmapx module gave out the load_ids; 0 if unknown. */
	uint64_t instance;
	/* Grows if the kmapx module changes the symbols of an owner that stays; 0 if unknown. */
	uint64_t revision;
	/* No module came or went between this time and the reading. */
	struct kmapx_time since;
	/* The time of day at which the boot began, since 1970, in whole seconds; 0 if unknown. */
	uint64_t boot_date_ns;
	struct kmapx_utc_offset utc_offset;
	/* The width of an address: 32 or 64. */
	unsigned int bits;
	bool big_endian;
	enum kmapx_byte_order_basis byte_order_basis;
	/* CONFIG_KALLSYMS_ALL: 1 or 0, or -1 if unknown. */
	int kallsyms_all;
	enum kmapx_protected_kvm protected_kvm;
	/* How this kernel numbers the fields of its ORC entries. */
	struct kmapx_orc_layout orc;
};

/* The core, one load of a module, or one sort of generated code. */
struct kmapx_owner {
	const struct kmapx_snapshot *snapshot;
	const char *name;
	enum kmapx_owner_type type;
	/* The owner's place in the snapshot's ->owners. */
	uint32_t index;
	/* How many symbols the owners before this one have. */
	size_t nr_symbols_before;
	struct kmapx_symtab *symtab;

	/* The owner has a row in the modules table. */
	bool listed;
	/* Which of that row's columns have a value, and not "-". */
	bool has_base, has_text, has_core_size, has_load_id;
	/* An enum kmapx_state, or a new word: see kmapx_word(). */
	uint8_t state;
	uint64_t base, text_start, text_size, core_size, load_id;
	/* A module's build-id. kmapx_build_id_of() finds the core's too. */
	struct kmapx_build_id build_id;
	/* Where the owner's BTF lies in the snapshot's ->memory. The size is 0 if it has none. */
	uint64_t btf_address;
	uint32_t btf_size;
	/* What kmapx_module_inode() gave as /proc/kcore was read, in place of a load id; or 0. */
	uint64_t sysfs_inode;
	/* A list named this module, but it is linked into the core, which has its symbols. */
	bool is_built_in;

	/* The heads of the owner's lists: 1 + an index into the snapshot's array, or 0. */
	uint32_t first_region, first_section;
};

/* One range of an owner's memory. */
struct kmapx_region {
	uint64_t start, size;
	struct kmapx_owner *owner;
	/* The region's part of its symtab's ->by_address. A bucket covers 1 << @shift bytes. */
	const uint32_t *buckets;
	uint8_t shift;
	/* An enum kmapx_region_kind, or a new word: see kmapx_word(). */
	uint8_t kind;
	/* The owner's next region, as 1 + its index, or 0. */
	uint32_t next;
	/* When generated code was made, on CLOCK_MONOTONIC; 0 if unknown. */
	uint64_t made_mono_ns;
};

/* Where one of an owner's ELF sections lies. */
struct kmapx_section {
	uint64_t start, size;
	struct kmapx_owner *owner;
	const char *name;
	/* An enum kmapx_basis: where the size comes from. */
	uint8_t basis;
	/* The owner's next section, as 1 + its index, or 0. */
	uint32_t next;
};

/* A file, whatever it is called. */
struct kmapx_file_id {
	dev_t device;
	ino_t inode;
};

/* The files that something was made from, which no output may replace. */
struct kmapx_inputs {
	KMAPX_ARRAY(struct kmapx_file_id) files;
};

/*
 * What a snapshot's source could tell. Each member answers one question, so that no reader has to
 * ask which kind of source it was.
 */
struct kmapx_capabilities {
	/* The snapshot is of the boot that runs on this machine now, and so it can go stale. */
	bool is_running;
	/* The kernel's .ko files are to be looked for in this machine's /lib/modules. */
	bool may_use_host_files;
	/*
	 * The source is a kernel image, whose release's .ko files may be beside it, or installed.
	 */
	bool has_module_files;
	/* A target can be opened, for the kernel's BTF and memory. */
	bool has_target;
	/* That target is a dump: it has the kernel's log, and the kernel went no further. */
	bool is_dumped;
	/* A module that is not listed was not loaded. A System.map has no word on modules. */
	bool lists_modules;
	/* The symbols include idle trampolines and kprobes' pages, which only kallsyms lists. */
	bool lists_idle_code;
	/* Regions and modules' text sizes are exact, and not upper bounds. */
	bool has_exact_regions;
	/* The modules' symbols have their sizes, so no .ko file is needed. */
	bool has_module_sizes;
	/* Each load of a module has an id, by which events are matched to it. */
	bool has_load_ids;
	/* The generation tells whether the modules have changed since. */
	bool has_generation;
};

struct kmapx_snapshot {
	atomic_uint refs;
	struct kmapx_kernel kernel;
	struct kmapx_capabilities caps;
	/* The source's name, for messages. */
	const char *origin;
	/* The folder that stood for "/", if the source was a folder. */
	const char *root;
	/* The source's path, if it is the linker's vmlinux, which may have DWARF too. */
	const char *vmlinux;
	struct kmapx_inputs inputs;
	/* The tables that the source had, as KMAPX_TABLE_BIT()s. */
	unsigned int tables;
	/* The tables said how many rows they have, so none has been lost from their ends. */
	bool is_counted;
	/* Why the kmapx module's tables, or a history that was asked for, are missing; or NULL. */
	struct kmapx_error *no_module_tables, *no_history;
	/* Why /proc/kcore has not stood in for the module, if it was tried; or NULL. */
	struct kmapx_error *no_kcore_tables;
	/* What the tables are without, and why, as when a dump lacks a page: a sentence each. */
	KMAPX_ARRAY(const char *) omissions;

	/* Every owner in order of first mention, the core first. */
	KMAPX_ARRAY(struct kmapx_owner *) owners;
	/* The owners that the modules table lists, in its order. */
	KMAPX_ARRAY(struct kmapx_owner *) modules;
	KMAPX_ARRAY(struct kmapx_section) sections;
	/* In order of start. No two that are placed overlap. */
	KMAPX_ARRAY(struct kmapx_region) regions;
	/* The region with the most symbols, in which most lookups fall; or NULL. */
	const struct kmapx_region *busiest;
	size_t nr_symbols;

	/* The raw events, and the table of loads that was made from them, or NULL. */
	struct kmapx_history *history;
	struct kmapx_loads *loads;
	/* Which moment of that table the snapshot shows. See model/loads.h. */
	size_t moment;
	/* For the snapshot of another boot: the core's addresses from @moved_from up have moved. */
	uint64_t moved_from, moved_by;
	/* Stands in for the generation where there is none: a hash of the loaded modules. */
	uint64_t modules_stamp;
	/* A full file's other members, still as bytes. Empty for any other source. */
	const struct kmapx_file_set *attachments;
	/* The dump or the image that the tables were read from, or NULL. See target/target.h. */
	struct kmapx_target *memory;
	/* Set in the one snapshot that owns @memory. */
	void (*close_memory)(struct kmapx_target *memory);

	/*
	 * Private to model/. A copy borrows strings, history, attachments and memory from
	 * @original.
	 */
	struct kmapx_snapshot *original;
	struct kmapx_file_set own_attachments;
	/* The words that this release doesn't know, from KMAPX_FIRST_NEW_WORD on. */
	KMAPX_ARRAY(const char *) new_words;
	/* The strings to free with the snapshot. */
	KMAPX_ARRAY(char *) strings;
	/* The owners by type and name, for tsearch(). */
	void *owner_tree;
};

/*
 * Returns the text of a state or kind. @words is its list in common/format.h. A number beyond that
 * list is a new word, which a later release has written into the source.
 */
static inline const char *kmapx_word(const struct kmapx_snapshot *snap, const char *const *words,
				     unsigned int word)
{
	if (word < KMAPX_FIRST_NEW_WORD)
		return words[word];
	return snap->new_words.at[word - KMAPX_FIRST_NEW_WORD];
}

/* Returns where @snap has what its source had at @address. */
static inline uint64_t kmapx_moved_address(const struct kmapx_snapshot *snap, uint64_t address)
{
	return address < snap->moved_from ? address : address + snap->moved_by;
}

static inline uint64_t kmapx_highest_address(const struct kmapx_snapshot *snap)
{
	return snap->kernel.bits == 32 ? UINT32_MAX : UINT64_MAX;
}

/* Returns the owner "vmlinux", which every snapshot has. */
static inline struct kmapx_owner *kmapx_core(const struct kmapx_snapshot *snap)
{
	return snap->owners.at[0];
}

static inline bool kmapx_owner_is_core(const struct kmapx_owner *owner)
{
	return owner->type == KMAPX_OWNER_CORE;
}

/* Returns the core's or a module's build-id, whose size is 0 if it is unknown. */
static inline const struct kmapx_build_id *kmapx_build_id_of(const struct kmapx_owner *owner)
{
	return kmapx_owner_is_core(owner) ? &owner->snapshot->kernel.build_id : &owner->build_id;
}

static inline const char *kmapx_entry_name(const struct kmapx_owner *owner,
					   const struct kmapx_entry *entry)
{
	return owner->symtab->names.at + entry->name;
}

/* Returns @entry in the form in which the public interface gives it out. */
static inline struct kmapx_symbol kmapx_symbol_of(const struct kmapx_owner *owner,
						  const struct kmapx_entry *entry)
{
	return (struct kmapx_symbol){
		.address = kmapx_symtab_address(owner->symtab, entry),
		.size = entry->size,
		.name = kmapx_entry_name(owner, entry),
		.owner = owner,
		.kind = kmapx_word(owner->snapshot, kmapx_symbol_kinds, entry->kind),
		.basis = kmapx_bases[entry->basis],
		.entry = entry,
		.type = entry->type,
		.is_exact = kmapx_basis_is_exact(entry->basis),
	};
}

static inline bool kmapx_region_holds(const struct kmapx_region *region, uint64_t address)
{
	return address - region->start < region->size;
}

/* Whether @region stands for memory at its start. A per-CPU or empty region does not. */
static inline bool kmapx_region_is_placed(const struct kmapx_region *region)
{
	return region->kind != KMAPX_PERCPU_AREA && region->size;
}

static inline bool kmapx_regions_overlap(const struct kmapx_region *a, const struct kmapx_region *b)
{
	return kmapx_region_is_placed(a) && kmapx_region_is_placed(b) &&
	       (kmapx_region_holds(a, b->start) || kmapx_region_holds(b, a->start));
}

static inline bool kmapx_region_is_code(const struct kmapx_region *region)
{
	return region->kind == KMAPX_TEXT || region->kind == KMAPX_INIT_TEXT ||
	       region->kind == KMAPX_TRAMPOLINES || region->kind == KMAPX_THUNKS;
}

/* Returns the entries of @region's owner that start within it. */
static inline struct kmapx_entry_run kmapx_region_entries(const struct kmapx_region *region)
{
	return kmapx_symtab_range(region->owner->symtab, region->start, region->size);
}

/* The element of @array that a link in an owner's list stands for, or NULL at the list's end. */
#define KMAPX_LINKED(array, link) ((link) ? &(array).at[(link) - 1] : NULL)

/* Walks @owner's regions in order of address. A draft must be sorted. */
#define kmapx_owner_for_each_region(region, owner)                                                 \
	for ((region) = KMAPX_LINKED((owner)->snapshot->regions, (owner)->first_region); (region); \
	     (region) = KMAPX_LINKED((owner)->snapshot->regions, (region)->next))
/* Walks @owner's sections in the table's order. A draft must be sorted. */
#define kmapx_owner_for_each_section(section, owner)                                        \
	for ((section) = KMAPX_LINKED((owner)->snapshot->sections, (owner)->first_section); \
	     (section); (section) = KMAPX_LINKED((owner)->snapshot->sections, (section)->next))

/* Notes the file that @fd has open, if it is a regular one. Returns 0 or -ENOMEM. */
int kmapx_inputs_add(struct kmapx_inputs *inputs, int fd);

/* Orders owners by type and name, for ->owner_tree. */
int kmapx_owner_compare(const void *left, const void *right);
/* Returns the owner of exactly that type and name, or NULL. */
struct kmapx_owner *kmapx_owner_find(const struct kmapx_snapshot *snap, enum kmapx_owner_type type,
				     const char *name);
/* Returns the module called @name, or NULL if none is or it is built in. '-' may stand for '_'. */
struct kmapx_owner *kmapx_module_find(const struct kmapx_snapshot *snap, const char *name);
/* Returns @owner's lowest region of that @kind that is not empty, or NULL. */
const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind);
/* Returns @owner's first section called @name, or NULL. */
const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name);

/* Whether the kmapx module was reloaded between the two, so that their load_ids don't compare. */
bool kmapx_load_ids_restarted(const struct kmapx_snapshot *snap,
			      const struct kmapx_snapshot *earlier);
/*
 * Returns the owner in @snap that is the same load as @module, which is another snapshot's; or
 * NULL. It compares whichever of base, load_id and build-id both have: without the kmapx module
 * there are no load_ids. Ask kmapx_load_ids_restarted() first.
 */
const struct kmapx_owner *kmapx_same_load(const struct kmapx_snapshot *snap,
					  const struct kmapx_owner *module);

/* Returns the placed region that holds @address, or NULL. */
const struct kmapx_region *kmapx_region_find(const struct kmapx_snapshot *snap, uint64_t address);
/* Returns the placed region that holds @address if it is one of @owner's, or NULL. */
const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner, uint64_t address);

/* Returns the core's symbol of exactly that @name, a global before any local; or NULL. */
const struct kmapx_entry *kmapx_core_entry(const struct kmapx_snapshot *snap, const char *name);
/* Returns the address of the symbol that kmapx_core_entry() finds, or 0. */
uint64_t kmapx_core_address(const struct kmapx_snapshot *snap, const char *name);
/* Returns _text, or _stext, or NULL: perf's relocation symbol, by which it finds KASLR's offset. */
const struct kmapx_entry *kmapx_core_reference(const struct kmapx_snapshot *snap);
/* Returns where the core's text starts, at the image's base or after a header; or 0. */
uint64_t kmapx_core_start(const struct kmapx_snapshot *snap);
/* Returns @owner's symbol of exactly that @name, or NULL if it has none or several. */
const struct kmapx_entry *kmapx_only_entry(const struct kmapx_owner *owner, const char *name);
/* Like kmapx_only_entry(), but NULL unless that is a variable. @must_be_global ignores locals. */
const struct kmapx_entry *kmapx_only_variable(const struct kmapx_owner *owner, const char *name,
					      bool must_be_global);

#endif
