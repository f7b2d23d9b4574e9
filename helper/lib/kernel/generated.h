/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code that the kernel generates: BPF programs, ftrace trampolines and kprobe slots. */
#ifndef KMAPX_KERNEL_GENERATED_H
#define KMAPX_KERNEL_GENERATED_H

#include "format/kallsyms_line.h"
#include "model/builder.h"

#define KMAPX_BPF_OWNER "[bpf]"
#define KMAPX_FTRACE_OWNER "[__builtin__ftrace]"
#define KMAPX_KPROBES_OWNER "[__builtin__kprobes]"

struct kmapx_piece {
	struct kmapx_entry entry;
	const char *name;
	struct kmapx_owner *owner;
};

/* Free ->pieces.at when done. */
struct kmapx_generated {
	struct kmapx_snapshot *draft;
	KMAPX_ARRAY(struct kmapx_piece) pieces;
};

/* Each returns 0 or -ENOMEM. */
int kmapx_generated_add(struct kmapx_generated *all, const char *owner, struct kmapx_entry entry,
			const char *name);
int kmapx_generated_add_line(struct kmapx_generated *all, const struct kmapx_kallsyms_line *line);
/* Gives each piece a region of its own in the draft, which must be sorted. */
int kmapx_generated_place(struct kmapx_generated *all);

/* In bpf.c. Sets @has_trampolines if a program is of a type that runs through one. */
int kmapx_generated_add_bpf(struct kmapx_generated *all, bool *has_trampolines);
/* In generated_scan.c: adds all that the running kernel has. */
int kmapx_generated_scan(struct kmapx_generated *all);
bool kmapx_kprobes_may_be_set(void);
/* The kernel goes through all its functions to answer this. */
bool kmapx_functions_may_be_traced(void);

/* For code whose size the kernel has told. */
static inline struct kmapx_entry kmapx_generated_entry(uint64_t address, uint64_t size)
{
	return (struct kmapx_entry){ .address = address,
				     .size = size,
				     .type = 't',
				     .kind = KMAPX_FUNC,
				     .basis = KMAPX_BASIS_KERNEL };
}

static inline uint8_t kmapx_generated_kind(const char *owner)
{
	return strcmp(owner, KMAPX_BPF_OWNER) == 0 ? KMAPX_TEXT : KMAPX_TRAMPOLINES;
}

#endif
