/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The walker gives a draft the tables that the kmapx module would have, from a kernel's memory: a
 * dump, an image or /proc/kcore. It takes every offset from the kernel's BTF.
 *
 * The first read that fails sets ->err, and later ones give zeros. So a step reads on without
 * checking each, and uses nothing of it until it has looked at ->err.
 */
#ifndef KMAPX_WALK_WALK_H
#define KMAPX_WALK_WALK_H

#include <gelf.h>

#include "common/extent/extent.h"
#include "kernel/generated.h"
#include "target/target.h"

/* The walker is for 64-bit kernels. */
#define KMAPX_WORD_SIZE ((size_t)8)
/* The kernel's own limit on a symbol's name, with the NUL. */
#define KMAPX_NAME_SIZE 512

/* A PLT slot or an ftrace stub, which becomes a symbol once its target has a name. */
struct kmapx_found_stub {
	struct kmapx_owner *owner;
	uint64_t address, target;
	const struct kmapx_slot_format *format;
};

/* Set the first three, and leave the rest all zeros. */
struct kmapx_walk {
	struct kmapx_generated *generated;
	/* Its memory is open. */
	struct kmapx_target *target;
	struct kmapx_error *error;

	int err;
	/* NULL if the kernel has none, or it can't be read. */
	struct btf *btf;
	/* Where kallsyms's tables lie, if the symbols came from those. */
	struct kmapx_address_span tables;
	struct kmapx_core_image image;
	/* The kernel's banner, as far as it fits, or "". */
	char banner[KMAPX_NAME_SIZE];
	/* The heads of the kernel's lists, where it has no symbols for them. */
	uint64_t found_modules, found_bpf;
	KMAPX_ARRAY(struct kmapx_found_stub) stubs;
	/* Private to read.c. */
	struct kmapx_cached_page *pages;
};

static inline struct kmapx_snapshot *kmapx_walk_draft(const struct kmapx_walk *walk)
{
	return walk->generated->draft;
}

/* read.c */

void kmapx_walk_deinit(struct kmapx_walk *walk);

/* Sets ->err and its message, unless it is set. */
void kmapx_walk_fail(struct kmapx_walk *walk, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define kmapx_walk_fail_memory(walk) kmapx_walk_fail(walk, ENOMEM, "out of memory")
#define kmapx_walk_fail_corrupt(walk, format, ...)                                     \
	kmapx_walk_fail(walk, EBADMSG, "%s is corrupt: " format, (walk)->target->name, \
			##__VA_ARGS__)
/*
 * Ends the reading of one part. If that has met memory which the target lacks, the draft does
 * without the part, which the format names, and ->err is cleared. Returns ->err.
 */
int kmapx_walk_end_part(struct kmapx_walk *walk, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Returns false, and leaves ->err, for memory that is missing or forbidden. */
bool kmapx_walk_try(struct kmapx_walk *walk, uint64_t address, void *to, size_t size);
/* Returns false once ->err is set. */
bool kmapx_walk_read(struct kmapx_walk *walk, uint64_t address, void *to, size_t size);
uint64_t kmapx_walk_number(struct kmapx_walk *walk, uint64_t address, size_t size);
/* Like kmapx_walk_number(), but gives 0 as kmapx_walk_try() gives false. */
uint64_t kmapx_walk_try_number(struct kmapx_walk *walk, uint64_t address, size_t size);
/* Copies a string, cut to fit in @size bytes with its NUL. Returns its length. */
size_t kmapx_walk_string(struct kmapx_walk *walk, uint64_t address, char *to, size_t size);

/*
 * Returns the first place from @from up to @end that has the @size bytes of @needle, or 0. It finds
 * nothing in the running kernel, where one read of a page that is not the kernel's can be the last.
 */
uint64_t kmapx_walk_search(struct kmapx_walk *walk, uint64_t from, uint64_t end, const void *needle,
			   size_t size);

typedef KMAPX_ARRAY(uint64_t) kmapx_addresses;

/*
 * Appends the address of each list_head in the list at @head, which messages call @name. Where one
 * can't be read, it goes on from the list's other end, and leaves ->err set.
 */
void kmapx_walk_list(struct kmapx_walk *walk, uint64_t head, const char *name,
		     kmapx_addresses *nodes);

/* btf.c */

/* A member of a struct. The size is 0 if the kernel has no such member. */
struct kmapx_field {
	uint32_t offset, size;
};

/* Tells a dump's or an image's core, which must have its symbols, where its BTF lies. */
int kmapx_walk_locate_btf(struct kmapx_walk *walk);
/* Sets ->btf, if the kernel has any. A dump's or an image's core must have its symbols. */
int kmapx_walk_btf(struct kmapx_walk *walk);
/*
 * Finds "TAG.MEMBER.MEMBER" within struct TAG. "TAG" alone is the whole struct. @btf may be NULL.
 */
struct kmapx_field kmapx_field_find(const struct btf *btf, const char *path);
/* Returns the value of the enumerator @name of enum @tag, or -1. */
int kmapx_enumerator_find(const struct btf *btf, const char *tag, const char *name);
/* Reads the number that is the @field of the struct at @address. Gives 0 if there is no field. */
uint64_t kmapx_walk_field(struct kmapx_walk *walk, uint64_t address, struct kmapx_field field);

/* kallsyms.c and kallsyms_search.c */

/* Where the kernel has the tables that /proc/kallsyms is printed from. */
struct kmapx_kallsyms {
	uint64_t names, token_table, token_index, offsets;
	/* 0 where each offset counts from its own address. */
	uint64_t relative_base;
	/*
	 * The base, where the linker has left that word zero for the kernel to fill in as it
	 * starts.
	 */
	uint64_t unrelocated_base;
	uint32_t count;
};

/* Fills in all but the count, if VMCOREINFO tells. Returns the address of that, or 0. */
uint64_t kmapx_kallsyms_from_vmcoreinfo(const struct kmapx_target *target,
					struct kmapx_kallsyms *tables);
/* Looks for the tables within @span, and fills in all but the unrelocated base. */
bool kmapx_kallsyms_search(struct kmapx_walk *walk, struct kmapx_address_span span,
			   struct kmapx_kallsyms *tables);
/* Whether the offsets can be read, and give addresses that rise. */
bool kmapx_kallsyms_has_offsets(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables);
/* Returns the least span that has all of the tables. */
struct kmapx_address_span kmapx_kallsyms_span(const struct kmapx_kallsyms *tables);
/* Gives the core each symbol's address, type and name. */
int kmapx_walk_kallsyms(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables);

/* elf_symbols.c */

/* Replaces the core's symbols with a vmlinux's own. Returns -ENODATA if that is stripped. */
int kmapx_walk_elf_symbols(struct kmapx_walk *walk, Elf *elf);

/* core.c: in this order, once the core has its symbols. */

/* Gives the core its kinds, gaps, regions and sections, and leaves the draft sorted. */
int kmapx_walk_core(struct kmapx_walk *walk);
/* For a kernel that has not run: makes its init code code again. */
int kmapx_walk_keep_init_code(struct kmapx_walk *walk);
/* Reads ->banner, and whichever of the release, the build-id and the boot id the draft lacks. */
int kmapx_walk_identity(struct kmapx_walk *walk);
/* Returns an address that the read-only data ends before. That follows kallsyms's tables. */
uint64_t kmapx_walk_rodata_limit(const struct kmapx_walk *walk);

/* functions.c, codegen.c and variables.c tighten the core's gaps to sizes. */

int kmapx_walk_functions(struct kmapx_walk *walk);
/* Tells from the core's symbols and code how it was compiled. */
struct kmapx_codegen kmapx_walk_codegen(struct kmapx_walk *walk);
int kmapx_walk_variables(struct kmapx_walk *walk);
/* Returns the name of @owner's function that starts at @address, or NULL. */
const char *kmapx_function_at(const struct kmapx_owner *owner, uint64_t address);

/* lists.c: for a dump. Each needs ->btf. */

/* Adds each loaded module, with its symbols if @wants_symbols. */
int kmapx_walk_modules(struct kmapx_walk *walk, bool wants_symbols);
/* Adds BPF's programs and trampolines, ftrace's trampolines and kprobes' pages. */
int kmapx_walk_generated(struct kmapx_walk *walk);

/* stubs.c */

/* Sorts the draft, and makes symbols of the stubs, once the core and all modules have theirs. */
int kmapx_walk_name_stubs(struct kmapx_walk *walk);

#endif
