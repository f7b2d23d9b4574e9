/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The calling conventions of x86-64, arm64 and s390x: where a function's arguments are at its first
 * instruction, given its prototype in BTF. This needs libbpf.
 */
#ifndef KMAPX_ELF_CONVENTIONS_H
#define KMAPX_ELF_CONVENTIONS_H

#include <bpf/btf.h>

#include "types/types.h"

/* The size of a register, and of a slot on the stack. */
#define ARGUMENT_WORD_SIZE 8

/* Where one argument is. Registers have DWARF's numbers. */
struct argument_place {
	/* The size of the argument's type. */
	uint32_t size;
	/* The registers that hold the argument, a word each. With none, it is on the stack. */
	uint8_t nr_registers, registers[2];
	/* On the stack, the argument is at @offset from the register @stack_pointer. */
	uint8_t stack_pointer;
	uint32_t offset;
	/* The register or the stack has only the argument's address. */
	bool is_by_reference;
};

/* What all the calls of one kernel share. */
struct call_cache {
	/* NULL for a machine whose convention is unknown. */
	const struct convention *convention;
	/* By the id of a type in the base BTF: what the convention needs to know of it. */
	struct known_shape *shapes;
	uint32_t nr_shapes;
};

void call_cache_init(struct call_cache *cache, const struct kmapx_types *types);
void call_cache_deinit(struct call_cache *cache);

/* A call whose arguments are being placed, from the first to the last. */
struct call {
	struct call_cache *cache;
	const struct btf *btf;
	/* NULL from the first argument whose place is not certain, as the others depend on that. */
	const struct convention *convention;
	unsigned int nr_registers_used;
	uint32_t stack_used;
};

/* Starts a call to a function that returns the type with the id @result. */
struct call call_begin(struct call_cache *cache, const struct btf *btf, uint32_t result);
/* Places the next argument, whose type has that @id. Returns false if its place is not certain. */
bool call_place_argument(struct call *call, uint32_t id, struct argument_place *place);

#endif
