// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Places arguments as the x86-64 psABI, the AAPCS64 and the s390x ELF ABI do. BTF says nothing of
 * alignment, packing or vectors, so where one of those could matter there is no answer. Nor is
 * there for floating point, whose place depends on the flags that its file was compiled with.
 */
#include "lacking.h"

#ifndef KMAPX_LACKS_LIBBPF
#include "alloc/alloc.h"
#include "elf/conventions.h"
#include "model/machine.h"

#define WORD_SIZE ARGUMENT_WORD_SIZE
/* The most that x86-64 and arm64 pass in general registers. */
#define PAIR_SIZE 16
/* A larger struct is passed in the same way whatever its members are: arm64's four vectors. */
#define INSPECTED_SIZE_MAX 64
/* How many types within one argument are looked at. This also ends a cycle in damaged BTF. */
#define NR_PARTS_MAX 256
/* No argument that is copied to a kernel's stack is as large as this. */
#define ARGUMENT_SIZE_MAX 0x10000

/* What the conventions need to know of a type. */
struct shape {
	uint32_t size;
	/* A struct or a union. */
	bool is_composite;
	/* A member is not at a multiple of its size, so the struct is packed. */
	bool is_misaligned;
	/* A bit for each word that has some of a member, and not only padding. */
	unsigned int used_words;
	unsigned int nr_parts;
};

/* The result of find_shape() for one type, once @is_known. */
struct known_shape {
	struct shape shape;
	bool is_known, is_usable;
};

struct convention {
	bool big_endian;
	uint8_t nr_registers, registers[8];
	/* The first argument on the stack is @stack_start above the register @stack_pointer. */
	uint8_t stack_pointer, stack_start;
	/* Each returns false if it can't be certain. A result may take an argument's register. */
	bool (*place_result)(struct call *call, const struct shape *shape);
	bool (*place_argument)(struct call *call, const struct shape *shape,
			       struct argument_place *place);
};

static const struct btf_type *resolve(const struct btf *btf, uint32_t id)
{
	int resolved = btf__resolve_type(btf, id);

	return resolved > 0 ? btf__type_by_id(btf, (uint32_t)resolved) : NULL;
}

static bool is_scalar(const struct btf_type *type)
{
	return btf_is_int(type) || btf_is_ptr(type) || btf_is_any_enum(type);
}

static void use_bytes(struct shape *shape, uint64_t offset, uint64_t size)
{
	for (uint64_t at = offset; at < offset + size && at < shape->size; at++)
		shape->used_words |= 1U << (at / WORD_SIZE);
}

static bool add_part(struct shape *shape, const struct btf *btf, uint32_t id, uint64_t offset);

static bool add_members(struct shape *shape, const struct btf *btf, const struct btf_type *type,
			uint64_t offset)
{
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		uint32_t bit_offset = btf_member_bit_offset(type, i);
		uint32_t bit_size = btf_member_bitfield_size(type, i);
		uint64_t start = offset + bit_offset / 8;

		if (bit_size)
			use_bytes(shape, start, (bit_offset % 8 + bit_size + 7) / 8);
		else if (!add_part(shape, btf, btf_members(type)[i].type, start))
			return false;
	}
	return true;
}

static bool add_elements(struct shape *shape, const struct btf *btf, const struct btf_array *array,
			 uint64_t offset)
{
	int64_t size = btf__resolve_size(btf, array->type);

	for (uint32_t i = 0; i < array->nelems; i++)
		if (!add_part(shape, btf, array->type, offset + i * (uint64_t)size))
			return false;
	/* An array of no length can still align its struct. */
	return array->nelems > 0;
}

/* BTF has a vector as an array, and C declares one through a typedef. */
static bool may_be_vector(const struct btf *btf, uint32_t id)
{
	return !btf_is_array(btf__type_by_id(btf, id));
}

/* Adds the type at @offset within @shape. Returns false unless it has only integers and pointers.
 */
static bool add_part(struct shape *shape, const struct btf *btf, uint32_t id, uint64_t offset)
{
	const struct btf_type *type = resolve(btf, id);
	int64_t size = btf__resolve_size(btf, id);

	if (!type || size < 0 || ++shape->nr_parts > NR_PARTS_MAX)
		return false;
	/* GCC lists no members for a transparent union, which is passed as its first pointer. */
	if (btf_is_union(type) && !btf_vlen(type))
		use_bytes(shape, offset, (uint64_t)size);
	if (btf_is_composite(type))
		return add_members(shape, btf, type, offset);
	if (btf_is_array(type))
		return !may_be_vector(btf, id) && add_elements(shape, btf, btf_array(type), offset);
	if (!is_scalar(type) || !size || size > PAIR_SIZE)
		return false;

	if (offset % (uint64_t)size)
		shape->is_misaligned = true;
	use_bytes(shape, offset, (uint64_t)size);
	return true;
}

/* Returns false for a type that may not be passed as integers are. */
static bool find_shape(const struct btf *btf, uint32_t id, struct shape *shape)
{
	const struct btf_type *type = resolve(btf, id);
	int64_t size = btf__resolve_size(btf, id);

	if (!type || btf_is_array(type) || size < 0 || size >= ARGUMENT_SIZE_MAX)
		return false;
	*shape = (struct shape){ .size = (uint32_t)size, .is_composite = btf_is_composite(type) };
	if (shape->is_composite && size > INSPECTED_SIZE_MAX)
		return true;
	return add_part(shape, btf, id, 0);
}

static unsigned int nr_words(uint32_t size)
{
	return (size + WORD_SIZE - 1) / WORD_SIZE;
}

/* Takes @count registers, if that many are left. */
static bool take_registers(struct call *call, unsigned int count, struct argument_place *place)
{
	if (call->nr_registers_used + count > call->convention->nr_registers)
		return false;
	while (place->nr_registers < count)
		place->registers[place->nr_registers++] =
			call->convention->registers[call->nr_registers_used++];
	return true;
}

/* Takes the slots for @size bytes. A big-endian machine has a small value at the end of its slot.
 */
static void take_stack(struct call *call, uint32_t size, struct argument_place *place)
{
	place->stack_pointer = call->convention->stack_pointer;
	place->offset = call->convention->stack_start + call->stack_used;
	if (call->convention->big_endian)
		place->offset += WORD_SIZE - size;
	call->stack_used += nr_words(size) * WORD_SIZE;
}

/* Places @size bytes that fit in a word. */
static void take_word(struct call *call, uint32_t size, struct argument_place *place)
{
	if (!take_registers(call, 1, place))
		take_stack(call, size, place);
}

static void take_reference(struct call *call, struct argument_place *place)
{
	place->is_by_reference = true;
	take_word(call, WORD_SIZE, place);
}

/* Whether @offset is aligned for any type of that @size, whose alignment must divide its size. */
static bool suits_any_alignment(uint32_t offset, uint32_t size)
{
	return offset % (size & -size) == 0;
}

/* A packed struct goes to memory, and a word that is only padding takes no register. */
static bool x86_is_plain(const struct shape *shape)
{
	return !shape->is_misaligned && shape->used_words == (1U << nr_words(shape->size)) - 1;
}

/* The caller passes the address for a large result as a first argument. */
static bool x86_place_result(struct call *call, const struct shape *shape)
{
	if (shape->size <= PAIR_SIZE)
		return x86_is_plain(shape);
	call->nr_registers_used++;
	return true;
}

/* An argument that doesn't fit leaves the remaining register to a later one. */
static bool x86_place_argument(struct call *call, const struct shape *shape,
			       struct argument_place *place)
{
	if (shape->size <= PAIR_SIZE) {
		if (!x86_is_plain(shape))
			return false;
		if (take_registers(call, nr_words(shape->size), place))
			return true;
	}
	if (!suits_any_alignment(call->stack_used, shape->size))
		return false;
	take_stack(call, shape->size, place);
	return true;
}

/* The address for a large result has a register of its own, x8. */
static bool arm64_place_result(struct call *call, const struct shape *shape)
{
	return true;
}

/*
 * What is aligned to 16 bytes starts at an even register or slot. A 128-bit integer always is so,
 * but a struct of that size may or may not be.
 */
static bool arm64_place_argument(struct call *call, const struct shape *shape,
				 struct argument_place *place)
{
	bool may_be_aligned = shape->size == PAIR_SIZE;
	unsigned int count = nr_words(shape->size);

	if (shape->size > PAIR_SIZE) {
		take_reference(call, place);
		return true;
	}

	if (call->nr_registers_used + count <= call->convention->nr_registers) {
		if (may_be_aligned && call->nr_registers_used % 2) {
			if (shape->is_composite)
				return false;
			call->nr_registers_used++;
		}
		return take_registers(call, count, place);
	}

	/* Once an argument is on the stack, so are all that follow. */
	call->nr_registers_used = call->convention->nr_registers;
	if (may_be_aligned && call->stack_used % PAIR_SIZE) {
		if (shape->is_composite)
			return false;
		call->stack_used += WORD_SIZE;
	}
	take_stack(call, shape->size, place);
	return true;
}

/* The caller passes the address for any struct or large result as a first argument. */
static bool s390_place_result(struct call *call, const struct shape *shape)
{
	if (shape->is_composite || shape->size > WORD_SIZE)
		call->nr_registers_used++;
	return true;
}

static bool s390_place_argument(struct call *call, const struct shape *shape,
				struct argument_place *place)
{
	uint32_t size = shape->size;

	if (size == 1 || size == 2 || size == 4 || size == WORD_SIZE)
		take_word(call, size, place);
	else
		take_reference(call, place);
	return true;
}

/* rdi, rsi, rdx, rcx, r8 and r9, and then the stack above the return address. */
static const struct convention x86 = {
	.nr_registers = 6,
	.registers = { 5, 4, 1, 2, 8, 9 },
	.stack_pointer = 7,
	.stack_start = WORD_SIZE,
	.place_result = x86_place_result,
	.place_argument = x86_place_argument,
};

static const struct convention arm64 = {
	.nr_registers = 8,
	.registers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.stack_pointer = 31,
	.place_result = arm64_place_result,
	.place_argument = arm64_place_argument,
};

/* r2 to r6, and then the stack above the area where the callee saves registers. */
static const struct convention s390 = {
	.big_endian = true,
	.nr_registers = 5,
	.registers = { 2, 3, 4, 5, 6 },
	.stack_pointer = 15,
	.stack_start = 160,
	.place_result = s390_place_result,
	.place_argument = s390_place_argument,
};

static const struct convention *convention_of(const struct kmapx_kernel *kernel)
{
	switch (kmapx_machine_of(kernel)->isa) {
	case KMAPX_ISA_X86_64:
		return &x86;
	case KMAPX_ISA_ARM64:
		return kernel->big_endian ? NULL : &arm64;
	case KMAPX_ISA_S390:
		return &s390;
	default:
		return NULL;
	}
}

/* Whether the type with that @id is void, perhaps behind a typedef or a qualifier. */
static bool is_void(const struct btf *btf, uint32_t id)
{
	for (int depth = 0; id && depth < KMAPX_TYPE_DEPTH_MAX; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!type || !(btf_is_mod(type) || btf_is_typedef(type)))
			return false;
		id = type->type;
	}
	return !id;
}

void call_cache_init(struct call_cache *cache, const struct kmapx_types *types)
{
	cache->convention = convention_of(&types->snap->kernel);
	cache->nr_shapes = btf__type_cnt(types->base);
	cache->shapes = xcalloc(cache->nr_shapes, sizeof(*cache->shapes));
}

void call_cache_deinit(struct call_cache *cache)
{
	free(cache->shapes);
}

/* Like find_shape(), which then runs once for each of the base's types. */
static inline bool shape_of(const struct call *call, uint32_t id, struct shape *shape)
{
	struct known_shape *known;

	if (id >= call->cache->nr_shapes)
		return find_shape(call->btf, id, shape);
	known = &call->cache->shapes[id];
	if (!known->is_known) {
		known->is_usable = find_shape(call->btf, id, &known->shape);
		known->is_known = true;
	}
	*shape = known->shape;
	return known->is_usable;
}

struct call call_begin(struct call_cache *cache, const struct btf *btf, uint32_t result)
{
	struct call call = { .cache = cache, .btf = btf, .convention = cache->convention };
	struct shape shape;
	bool is_placed;

	if (!call.convention)
		return call;
	if (shape_of(&call, result, &shape))
		is_placed = call.convention->place_result(&call, &shape);
	else
		is_placed = is_void(btf, result);
	if (!is_placed)
		call.convention = NULL;
	return call;
}

bool call_place_argument(struct call *call, uint32_t id, struct argument_place *place)
{
	struct shape shape;

	if (call->convention && shape_of(call, id, &shape)) {
		*place = (struct argument_place){ .size = shape.size };
		if (call->convention->place_argument(call, &shape, place))
			return shape.size > 0;
	}
	call->convention = NULL;
	return false;
}
#endif
