/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model: one kernel at one instant. Sources fill it in and writers read it. */
#ifndef KMAPX_MAP_H
#define KMAPX_MAP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "array.h"
#include "error.h"
#include "text.h"

enum kmapx_table {
	KMAPX_MODULES,
	KMAPX_REGIONS,
	KMAPX_SECTIONS,
	KMAPX_SYMBOLS,
	KMAPX_NR_TABLES,
};

#define KMAPX_TABLE_BIT(table) (1U << (table))
#define KMAPX_ALL_TABLES (KMAPX_TABLE_BIT(KMAPX_NR_TABLES) - 1)

/*
 * The words of the tables' columns. Those that a later release adds are
 * numbered from KMAPX_NR_WORDS on, so that they can be written out again.
 */
enum kmapx_word {
	/* A module's state */
	KMAPX_LOADING,
	KMAPX_LIVE,
	KMAPX_UNLOADING,
	/* A region's kind */
	KMAPX_TEXT,
	KMAPX_INIT_TEXT,
	KMAPX_TRAMPOLINES,
	KMAPX_THUNKS,
	KMAPX_RODATA,
	KMAPX_RO_AFTER_INIT,
	KMAPX_DATA,
	/* A region's or a symbol's kind */
	KMAPX_PERCPU,
	/* A symbol's kind */
	KMAPX_FUNC,
	KMAPX_OBJECT,
	KMAPX_STUB,
	KMAPX_PREFIX,
	KMAPX_MARKER,
	KMAPX_FREED,
	/* A size's basis */
	KMAPX_BASIS_ELF,
	KMAPX_BASIS_KERNEL,
	KMAPX_BASIS_BTF,
	KMAPX_BASIS_CODE,
	KMAPX_BASIS_GAP,
	KMAPX_BASIS_NONE,
	KMAPX_NR_WORDS,
};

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
	/* No module came or went between this time and the reading. */
	struct kmapx_time since;
	/* Only a history knows when it was read. */
	struct kmapx_time until;
	unsigned int bits;
	bool big_endian;
	/* Regions and text sizes are upper bounds, worked out without the module. */
	bool bounds_only;
	int kallsyms_all; /* -1 if unknown */
	enum kmapx_protected_kvm protected_kvm;
};

enum kmapx_owner_class {
	KMAPX_OWNER_VMLINUX,
	KMAPX_OWNER_MODULE,
	KMAPX_OWNER_PSEUDO, /* "[bpf]": no file lies behind it */
};

struct kmapx_owner {
	const char *name;
	enum kmapx_owner_class class;
	uint32_t index; /* in order of first mention */

	/* Its row of the modules table, if it has one. */
	bool listed, has_base, has_text, has_core_size, has_load_id;
	uint8_t state;
	uint64_t base, text_start, text_size, core_size, load_id;
	struct kmapx_build_id build_id;

	/* A list of symbols named it, but it is linked into the core, which has its symbols. */
	bool is_built_in;

	/* Where its .ko is on the kernel's machine, if that has been looked for and found. */
	const char *path;
};

struct kmapx_region {
	uint64_t start, size;
	struct kmapx_owner *owner;
	uint8_t kind;
};

struct kmapx_section {
	uint64_t start, size;
	struct kmapx_owner *owner;
	const char *name;
	uint8_t basis;
};

struct kmapx_symbol {
	uint64_t address, size;
	const char *name;
	uint32_t owner; /* an index, to keep this at 32 bytes */
	char type;
	uint8_t kind, basis;
};

/* A file, whatever it is called. */
struct kmapx_file_id {
	dev_t device;
	ino_t inode;
};

struct kmapx_history;

struct kmapx_map {
	struct kmapx_kernel kernel;
	/* Where it came from, for messages. */
	const char *origin;
	/* The tables that the source had, and whether it was the running kernel. */
	unsigned int tables;
	bool live;
	/* Its tables said how many rows they have, so none has been lost from their ends. */
	bool is_counted;
	/* If set, a list ended by NULL: only symbols whose rows hold one of these are read. */
	char *const *only;
	/* The folder that stood for "/", if it was one. */
	const char *root;
	/* What the user should be told of the source, or NULL. */
	const char *notice;
	/* The files that it was made from, which no output may replace. */
	KMAPX_ARRAY(struct kmapx_file_id) inputs;

	KMAPX_ARRAY(struct kmapx_owner *) owners, modules;
	KMAPX_ARRAY(struct kmapx_section) sections;
	/* After kmapx_map_settle(): regions by start; symbols by owner, then address. */
	KMAPX_ARRAY(struct kmapx_region) regions;
	KMAPX_ARRAY(struct kmapx_symbol) symbols;

	/* Loads and unloads up to this instant, if the source had them. */
	struct kmapx_history *history;

	/* Private to map.c. */
	KMAPX_ARRAY(const char *) new_words;
	KMAPX_ARRAY(char *) string_blocks;
	char *string_next;
	size_t string_room;
	void *owner_tree;
};

struct kmapx_map *kmapx_map_create(void);
void kmapx_map_destroy(struct kmapx_map *map);

/* Each of these returns NULL, or a negative number, without memory. */
const char *kmapx_map_string(struct kmapx_map *map, const char *text);
const char *kmapx_map_copy(struct kmapx_map *map, const char *text, size_t size);
struct kmapx_owner *kmapx_map_owner(struct kmapx_map *map, enum kmapx_owner_class class,
				    const char *name);
int kmapx_map_word(struct kmapx_map *map, const char *text, enum kmapx_word first,
		   enum kmapx_word last);
int kmapx_map_add_input(struct kmapx_map *map, int fd);

struct kmapx_owner *kmapx_map_find_owner(const struct kmapx_map *map, enum kmapx_owner_class class,
					 const char *name);
const char *kmapx_map_word_text(const struct kmapx_map *map, unsigned int word);
const struct kmapx_region *kmapx_map_region_at(const struct kmapx_map *map, uint64_t address);
const struct kmapx_region *kmapx_map_region_of(const struct kmapx_map *map,
					       const struct kmapx_symbol *symbol);
const struct kmapx_region *kmapx_map_owner_region(const struct kmapx_map *map,
						  const struct kmapx_owner *owner,
						  enum kmapx_word kind);
const struct kmapx_symbol *kmapx_map_core_symbol(const struct kmapx_map *map, const char *name);

const struct kmapx_symbol *kmapx_map_reference(const struct kmapx_map *map);

/* The symbols of @owner that start within a range. */
struct kmapx_symbol_run {
	struct kmapx_symbol *at;
	size_t count;
};

struct kmapx_symbol_run kmapx_map_symbols_in(const struct kmapx_map *map,
					     const struct kmapx_owner *owner, uint64_t start,
					     uint64_t size);

/* In modules.c. */
const struct kmapx_section *kmapx_map_section(const struct kmapx_map *map,
					      const struct kmapx_owner *owner, const char *name);
/* Takes '-' for '_', as modprobe does. */
struct kmapx_owner *kmapx_map_module(const struct kmapx_map *map, const char *name);
bool kmapx_map_lists_modules(const struct kmapx_map *map);
/* Whether the kmapx module was reloaded between two maps, so that their load_ids don't compare. */
bool kmapx_map_ids_restarted(const struct kmapx_map *map, const struct kmapx_map *earlier);
/* Whether the same load of @module, which is another map's, is in @map. Ask the above first. */
bool kmapx_map_has_load(const struct kmapx_map *map, const struct kmapx_owner *module);
/* Removes every row of the owners whose @keep[index] is false. */
void kmapx_map_keep(struct kmapx_map *map, const bool *keep);

/* Symbols further apart than this are in different parts of memory, unless something says not. */
#define KMAPX_HOLE_SIZE ((uint64_t)16 << 20)

#define KMAPX_HIDDEN "every address is zero: the kernel hid them (kptr_restrict)"
#define KMAPX_HIDDEN_HINT "Read them as root, with sysctl kernel.kptr_restrict at 0 or 1."

/* In settle.c: the last step of every source. */
int kmapx_map_sort_symbols(struct kmapx_map *map);
int kmapx_map_settle(struct kmapx_map *map, struct kmapx_error *error);

static inline uint64_t kmapx_map_highest_address(const struct kmapx_map *map)
{
	return map->kernel.bits == 32 ? UINT32_MAX : UINT64_MAX;
}

static inline struct kmapx_owner *kmapx_symbol_owner(const struct kmapx_map *map,
						     const struct kmapx_symbol *symbol)
{
	return map->owners.at[symbol->owner];
}

/* Mapping symbols such as "$x", and local labels. */
static inline bool kmapx_name_is_label(const char *name)
{
	return name[0] == '$' || kmapx_starts_with(name, ".L") || kmapx_starts_with(name, "L0\001");
}

static inline bool kmapx_symbol_is_global(const struct kmapx_symbol *symbol)
{
	return symbol->type >= 'A' && symbol->type <= 'Z';
}

/* A linker's constant or a debugger's name, which System.map and nm list and the kernel doesn't. */
static inline bool kmapx_symbol_is_absolute(const struct kmapx_symbol *symbol)
{
	return symbol->type == 'a' || symbol->type == 'A' || symbol->type == 'N';
}

static inline bool kmapx_symbol_is_code(const struct kmapx_symbol *symbol)
{
	return symbol->kind == KMAPX_FUNC || symbol->kind == KMAPX_STUB ||
	       symbol->kind == KMAPX_PREFIX;
}

/* Whether it stands for memory at its address. */
static inline bool kmapx_symbol_is_placed(const struct kmapx_symbol *symbol)
{
	return kmapx_symbol_is_code(symbol) || symbol->kind == KMAPX_OBJECT;
}

static inline bool kmapx_region_is_code(const struct kmapx_region *region)
{
	return region->kind >= KMAPX_TEXT && region->kind <= KMAPX_THUNKS;
}

static inline bool kmapx_basis_is_exact(unsigned int basis)
{
	return basis >= KMAPX_BASIS_ELF && basis <= KMAPX_BASIS_BTF;
}

/* The escapes that keep an owner's name apart from every other's. */
static inline unsigned int kmapx_owner_escape(const struct kmapx_owner *owner)
{
	return owner->class == KMAPX_OWNER_MODULE ? KMAPX_ESCAPE_MODULE : 0;
}

#endif
