/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code that the kernel generates: BPF programs, ftrace trampolines and kprobe slots. */
#ifndef KMAPX_KERNEL_GENERATED_H
#define KMAPX_KERNEL_GENERATED_H

#include "format/kallsyms_line.h"
#include "model/builder.h"

/* The owners of generated code, named as kallsyms tags it. */
#define KMAPX_BPF_OWNER "[bpf]"
#define KMAPX_FTRACE_OWNER "[__builtin__ftrace]"
#define KMAPX_KPROBES_OWNER "[__builtin__kprobes]"

/* The kernel's limit on the name of generated code, with the NUL. */
#define KMAPX_CODE_NAME_SIZE 512

/* One function of a BPF program, one trampoline, or one page of kprobe slots. */
struct kmapx_piece {
	struct kmapx_entry entry;
	const char *name;
	struct kmapx_owner *owner;
	/* As in struct kmapx_region. */
	uint64_t made_mono_ns;
};

/* The pieces that wait to be placed in a draft. Free ->pieces.at when done. */
struct kmapx_generated {
	struct kmapx_snapshot *draft;
	KMAPX_ARRAY(struct kmapx_piece) pieces;
};

/* Adds a piece, with a copy of @name, for the owner called @owner. Returns 0 or -ENOMEM. */
int kmapx_generated_add(struct kmapx_generated *all, const char *owner, struct kmapx_entry entry,
			const char *name, uint64_t made_mono_ns);
/* Adds the piece that a @line of kallsyms lists. Returns 0 or -ENOMEM. */
int kmapx_generated_add_line(struct kmapx_generated *all, const struct kmapx_kallsyms_line *line);
/* Adds the generated code of the snapshot @earlier. Returns 0 or -ENOMEM. */
int kmapx_generated_inherit(struct kmapx_generated *all, const struct kmapx_snapshot *earlier);
/* Adds all the generated code that the running kernel has. Returns 0 or -ENOMEM. */
int kmapx_generated_scan(struct kmapx_generated *all);
/*
 * Gives each piece a symbol and a region of its own in the draft, which must be sorted. A piece
 * that clashes with a region or with another piece is left out. Returns 0 or -ENOMEM.
 */
int kmapx_generated_place(struct kmapx_generated *all);

/* Returns false only if the kernel says that no kprobe is set. */
bool kmapx_kprobes_may_be_set(void);
/* Returns false only if ftrace says that it traces nothing. To tell, it walks every function. */
bool kmapx_functions_may_be_traced(void);

/* Returns the entry for code whose size the kernel has told. */
static inline struct kmapx_entry kmapx_generated_entry(uint64_t address, uint64_t size)
{
	return (struct kmapx_entry){
		.address = address,
		.size = size,
		.type = 't',
		.kind = KMAPX_FUNC,
		.basis = KMAPX_BASIS_KERNEL,
	};
}

#endif
