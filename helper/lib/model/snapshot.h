/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The model: one kernel at one instant. builder.h makes one, and all else only reads it. */
#ifndef KMAPX_MODEL_SNAPSHOT_H
#define KMAPX_MODEL_SNAPSHOT_H

#include <sys/types.h>

#include "model/symtab.h"
#include "model/unwind.h"
#include "util/build_id.h"
#include "util/bytes.h"
#include "util/text.h"

#define KMAPX_TABLE_BIT(table) (1U << (table))
#define KMAPX_ALL_TABLES (KMAPX_TABLE_BIT(KMAPX_NR_TABLES) - 1)

/* States and kinds that a later release adds are numbered from here, to be written out again. */
#define KMAPX_FIRST_NEW_WORD 16

/* Symbols further apart than this are in different parts of memory, unless something says not. */
#define KMAPX_HOLE_SIZE ((uint64_t)16 << 20)

/* No real type has more pointers, arrays and unnamed members within each other than this. */
#define KMAPX_TYPE_DEPTH_MAX 64

/* One instant on both of the clocks that perf can use. All zeros if unknown. */
struct kmapx_time {
	uint64_t local_ns, mono_ns;
};

/* Whether arm64's hypervisor has taken its own code from the kernel. Only the module can tell. */
enum kmapx_protected_kvm {
	KMAPX_PROTECTED_KVM_UNKNOWN,
	KMAPX_PROTECTED_KVM_OFF,
	KMAPX_PROTECTED_KVM_ON,
};

struct kmapx_kernel {
	/* NULL where unknown. */
	const char *arch, *release, *boot_id;
	struct kmapx_build_id build_id;
	uint64_t generation, page_size;
	/* Which load of the kmapx module gave out the load_ids; 0 if unknown. */
	uint64_t instance;
	/* It grows if the module changes the symbols of an owner that has stayed; 0 if unknown. */
	uint64_t revision;
	/* No module came or went between this time and the reading. */
	struct kmapx_time since;
	/* Only a history knows when it was read, and has a list of the time of day's steps. */
	struct kmapx_time until;
	const char *wall;
	unsigned int bits;
	bool big_endian;
	/* Regions and text sizes are upper bounds, worked out without the module. */
	bool bounds_only;
	int kallsyms_all; /* -1 if unknown */
	enum kmapx_protected_kvm protected_kvm;
	struct kmapx_orc_layout orc;
};

struct kmapx_owner {
	const struct kmapx_snapshot *snapshot;
	const char *name;
	enum kmapx_owner_type type;
	/* In order of first mention, the core first; and how many symbols those before it have. */
	uint32_t index;
	size_t nr_symbols_before;
	struct kmapx_symtab *symtab;
	/* Its row of the modules table, if it has one. */
	bool listed, has_base, has_text, has_core_size, has_load_id;
	uint8_t state;
	uint64_t base, text_start, text_size, core_size, load_id;
	struct kmapx_build_id build_id;
	/* A list of symbols named it, but it is linked into the core, which has its symbols. */
	bool is_built_in;

	/* The rest is there only if it was asked for, and found. Its .ko on the kernel's machine:
	 */
	const char *path;
	/* They build on the snapshot's base_types. */
	struct btf *types;
	/* For each of its symbols: the id of its type, if it is a variable and that is known. */
	uint32_t *variable_types;
	struct kmapx_unwind unwind;
};

struct kmapx_region {
	uint64_t start, size;
	struct kmapx_owner *owner;
	/* Its part of the owner's index by address. */
	const uint32_t *buckets;
	uint8_t shift, kind;
	/* Its bytes, if code was asked for. */
	uint8_t *code;
};

struct kmapx_section {
	uint64_t start, size;
	struct kmapx_owner *owner;
	const char *name;
	uint8_t basis;
};

/* A file, whatever it is called. */
struct kmapx_file_id {
	dev_t device;
	ino_t inode;
};

/* What a snapshot can do without. All but the first are read only on request. */
enum kmapx_feature {
	KMAPX_MODULE_TABLES,
	KMAPX_HISTORY,
	KMAPX_PATHS,
	KMAPX_TYPES,
	/* Access to the kernel's memory, which the three after it need. */
	KMAPX_MEMORY,
	KMAPX_SLIDE,
	KMAPX_CODE,
	KMAPX_UNWIND,
	KMAPX_NR_FEATURES,
};

#define KMAPX_FEATURE_BIT(feature) (1U << (feature))

struct kmapx_snapshot {
	atomic_uint refs;
	struct kmapx_kernel kernel;
	/* Where it came from, for messages; and the folder that stood for "/", if it was one. */
	const char *origin, *root;
	/* The tables that the source had, and whether it was the running kernel. */
	unsigned int tables;
	bool live;
	/* Its tables said how many rows they have, so none has been lost from their ends. */
	bool is_counted;
	/* Why each feature is missing, or NULL if it is there or was not asked for. */
	struct kmapx_error *lacks[KMAPX_NR_FEATURES];
	/* The files that it was made from, which no output may replace. */
	KMAPX_ARRAY(struct kmapx_file_id) inputs;

	KMAPX_ARRAY(struct kmapx_owner *) owners, modules;
	KMAPX_ARRAY(struct kmapx_section) sections;
	/* By start. Most lookups fall in the one that has the most symbols. */
	KMAPX_ARRAY(struct kmapx_region) regions;
	const struct kmapx_region *busiest;
	size_t nr_symbols;
	/* Loads and unloads up to this instant, if the source had them. */
	struct kmapx_history *history;
	/* For the snapshot of an earlier moment: how many of those were still to come. */
	size_t nr_later_events;
	/* For the snapshot of another boot: the core's addresses from @moved_from up have moved. */
	uint64_t moved_from, moved_by;
	/* A full file's types, unwind rows and code, by name. Ask kmapx_attachments() for them. */
	struct kmapx_file_set attachments;

	/* The kernel's own BTF, which may be empty, if types were asked for. */
	struct btf *base_types;
	/* No vmlinux, module or BTF has said what types the global variables have. */
	bool lacks_declarations;
	/* The declarations say so. Without them only BTF can. */
	bool char_is_signed;
	/* How far KASLR has moved the core from where it was linked. */
	uint64_t slide;
	/* The code has zeros where a hypervisor's is. */
	bool hides_hypervisor;
	/* The unwind rows are the kernel's own, and not worked out from its code. */
	bool unwinds_by_orc;
	/* Without the module: a hash of which modules were loaded. */
	uint64_t modules_stamp;
	/* /proc/kallsyms, which alone lists some generated code, has been read for it. */
	bool has_read_kallsyms;

	/* Private to model/. @original, if this is a copy, keeps the strings and the history that
	 * they share. */
	struct kmapx_snapshot *original;
	KMAPX_ARRAY(const char *) new_words;
	KMAPX_ARRAY(char *) strings;
	void *owner_tree;
};

/* @words is one of the lists in words.h. */
static inline const char *kmapx_word(const struct kmapx_snapshot *snap, const char *const *words,
				     unsigned int word)
{
	return word < KMAPX_FIRST_NEW_WORD ? words[word] :
					     snap->new_words.at[word - KMAPX_FIRST_NEW_WORD];
}

static inline const struct kmapx_file_set *kmapx_attachments(const struct kmapx_snapshot *snap)
{
	return &(snap->original ? snap->original : snap)->attachments;
}

/* Where @snap has what its source had at @address. */
static inline uint64_t kmapx_moved_address(const struct kmapx_snapshot *snap, uint64_t address)
{
	return address < snap->moved_from ? address : address + snap->moved_by;
}

static inline uint64_t kmapx_highest_address(const struct kmapx_snapshot *snap)
{
	return snap->kernel.bits == 32 ? UINT32_MAX : UINT64_MAX;
}

static inline struct kmapx_owner *kmapx_core(const struct kmapx_snapshot *snap)
{
	return snap->owners.at[0];
}

static inline bool kmapx_owner_is_core(const struct kmapx_owner *owner)
{
	return owner->type == KMAPX_OWNER_CORE;
}

static inline const struct kmapx_build_id *kmapx_build_id_of(const struct kmapx_owner *owner)
{
	return kmapx_owner_is_core(owner) ? &owner->snapshot->kernel.build_id : &owner->build_id;
}

static inline const char *kmapx_entry_name(const struct kmapx_owner *owner,
					   const struct kmapx_entry *entry)
{
	return owner->symtab->names.at + entry->name;
}

static inline uint32_t *kmapx_type_of(const struct kmapx_owner *owner,
				      const struct kmapx_entry *entry)
{
	return &owner->variable_types[entry - owner->symtab->entries.at];
}

/* The form in which the public interface gives an entry out. */
static inline struct kmapx_symbol kmapx_symbol_of(const struct kmapx_owner *owner,
						  const struct kmapx_entry *entry)
{
	return (struct kmapx_symbol){
		.address = entry->address,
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

/* Whether it stands for memory at its start. A per-CPU one doesn't. */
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
	return region->kind == KMAPX_TEXT ||
	       (region->kind >= KMAPX_INIT_TEXT && region->kind <= KMAPX_THUNKS);
}

static inline struct kmapx_entry_run kmapx_region_entries(const struct kmapx_region *region)
{
	return kmapx_symtab_range(region->owner->symtab, region->start, region->size);
}

/* In by_address.c. The second finds only one of @owner's. */
const struct kmapx_region *kmapx_region_find(const struct kmapx_snapshot *snap, uint64_t address);
const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner, uint64_t address);

/* In by_name.c. The second is the one by which perf tells how far KASLR has moved the kernel. */
const struct kmapx_entry *kmapx_core_entry(const struct kmapx_snapshot *snap, const char *name);
const struct kmapx_entry *kmapx_core_reference(const struct kmapx_snapshot *snap);
/* The symbol, or the variable, of exactly that name, unless several symbols have it. */
const struct kmapx_entry *kmapx_only_entry(const struct kmapx_owner *owner, const char *name);
const struct kmapx_entry *kmapx_only_variable(const struct kmapx_owner *owner, const char *name,
					      bool must_be_global);
/* 0 if there is no such symbol. */
uint64_t kmapx_core_address(const struct kmapx_snapshot *snap, const char *name);

/* Where the text starts: at the image's base, or after a header. */
uint64_t kmapx_core_start(const struct kmapx_snapshot *snap);

/* In move.c: a snapshot of the boot in which the core lay @offset higher, with no other owner. */
int kmapx_snapshot_move(struct kmapx_snapshot *snap, uint64_t offset, struct kmapx_snapshot **moved,
			struct kmapx_error *error);

/* The rest is in owners.c. */
int kmapx_owner_compare(const void *left, const void *right);
struct kmapx_owner *kmapx_owner_find(const struct kmapx_snapshot *snap, enum kmapx_owner_type type,
				     const char *name);
/* Takes '-' for '_', as modprobe does. */
struct kmapx_owner *kmapx_module_find(const struct kmapx_snapshot *snap, const char *name);
const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind);
const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name);
bool kmapx_lists_modules(const struct kmapx_snapshot *snap);
/* Whether the kmapx module was reloaded between the two, so that their load_ids don't compare. */
bool kmapx_load_ids_restarted(const struct kmapx_snapshot *snap,
			      const struct kmapx_snapshot *earlier);
/* The same load as @module, which is another snapshot's, or NULL. Ask the above first. */
const struct kmapx_owner *kmapx_same_load(const struct kmapx_snapshot *snap,
					  const struct kmapx_owner *module);

#endif
