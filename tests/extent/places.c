// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * places FILE VMLINUX: holds each argument's location in a file of kmapx-elf, which has link-time
 * addresses, to what the compiler's DWARF says at the function's entry. It prints those that are
 * not the same, and then how many are the same, different, not comparable, and without a location.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>

#include "alloc/alloc.h"
#include "util/array.h"

/* A landing pad and two NOPs. */
#define NOPS_SIZE_MAX 12

enum verdict {
	SAME,
	DIFFERENT,
	/* The compiler has no DWARF for the function, or no location at its entry. */
	NOT_COMPARABLE,
	NO_LOCATION,
	NR_VERDICTS,
};

/* The stack pointer's number, and how far above it the CFA is at a function's entry. */
static unsigned int stack_pointer;
static int cfa_offset;

struct function {
	Dwarf_Addr entry;
	Dwarf_Die die;
};

struct functions {
	KMAPX_ARRAY(struct function) list;
};

static int add_function(Dwarf_Die *die, void *context)
{
	struct functions *functions = context;
	struct function function = { .die = *die };
	Dwarf_Addr base, end;

	/* A function that has a cold part lists its entry's range first. */
	if (dwarf_ranges(die, 0, &base, &function.entry, &end) > 0)
		xarray_push(&functions->list, function);
	return DWARF_CB_OK;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left;
	const struct function *b = right;

	return KMAPX_COMPARE(a->entry, b->entry);
}

static Dwarf *read_functions(const char *path, struct functions *functions)
{
	Dwarf *dwarf = dwarf_begin(open(path, O_RDONLY), DWARF_C_READ);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dwarf)
		errx(1, "%s: %s", path, dwarf_errmsg(-1));
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		dwarf_getfuncs(&die, add_function, functions, 0);
	kmapx_array_sort(&functions->list, compare_functions);
	return dwarf;
}

/*
 * Returns the function at @entry, by preference the one called @name; or NULL. GCC 12 has a
 * function of arm64 start after the NOPs that it leaves for ftrace.
 */
static struct function *find_function(struct functions *functions, Dwarf_Addr entry,
				      const char *name)
{
	struct function *found = NULL;
	size_t i;

	kmapx_array_bisect(i, &functions->list, functions->list.at[i].entry < entry);
	for (; i < functions->list.count && functions->list.at[i].entry <= entry + NOPS_SIZE_MAX;
	     i++) {
		struct function *function = &functions->list.at[i];

		if (strcmp(dwarf_diename(&function->die) ?: "", name) == 0)
			return function;
		if (function->entry == entry)
			found = function;
	}
	return found;
}

/* Moves @die on to a parameter, if it or one of its later siblings is one. */
static bool seek_parameter(Dwarf_Die *die)
{
	while (dwarf_tag(die) != DW_TAG_formal_parameter)
		if (dwarf_siblingof(die, die))
			return false;
	return true;
}

static bool first_parameter(Dwarf_Die *function, Dwarf_Die *parameter)
{
	return !dwarf_child(function, parameter) && seek_parameter(parameter);
}

static bool next_parameter(Dwarf_Die *parameter)
{
	return !dwarf_siblingof(parameter, parameter) && seek_parameter(parameter);
}

static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

/* Returns the size of a parameter's type. */
static Dwarf_Word size_of(Dwarf_Die *parameter)
{
	Dwarf_Word size = 0;
	Dwarf_Die type;

	if (type_of(parameter, &type))
		dwarf_aggregate_size(&type, &size);
	return size;
}

/* Returns the name of what a parameter's type leads to, through typedefs and pointers. */
static const char *base_name_of(Dwarf_Die *parameter)
{
	Dwarf_Die type = *parameter;
	const char *name = "";

	while (dwarf_tag(&type) != DW_TAG_enumeration_type &&
	       dwarf_tag(&type) != DW_TAG_subroutine_type && type_of(&type, &type))
		name = dwarf_diename(&type) ?: "";
	return name;
}

/*
 * Finds the compiler's parameter for the one at @index of ours. BTF may have the names from a
 * declaration or a weak definition, so where none has our name, that at the same index counts.
 */
static bool find_twin(Dwarf_Die *function, const char *name, size_t index, Dwarf_Die *twin)
{
	bool more;

	for (more = first_parameter(function, twin); more; more = next_parameter(twin))
		if (strcmp(dwarf_diename(twin) ?: "", name) == 0)
			return true;
	for (more = first_parameter(function, twin); more && index; index--)
		more = next_parameter(twin);
	return more;
}

static bool have_same_type(Dwarf_Die *a, Dwarf_Die *b)
{
	return size_of(a) == size_of(b) && strcmp(base_name_of(a), base_name_of(b)) == 0;
}

/*
 * Returns the number of operations in a parameter's location at @entry. As gdb does, it takes a
 * range that is empty there to hold before the first instruction.
 */
static size_t location_at(Dwarf_Die *parameter, Dwarf_Addr entry, Dwarf_Op **ops)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	ptrdiff_t offset = 0;
	size_t count;

	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return 0;
	while ((offset = dwarf_getlocations(&attribute, offset, &base, &start, &end, ops, &count)) >
	       0)
		if (start == entry || (start < entry && entry < end))
			return count;
	return 0;
}

/* Writes a parameter's location at @entry as text, in which the frame base is the stack pointer. */
static void describe(Dwarf_Die *parameter, Dwarf_Addr entry, char *text, size_t size)
{
	FILE *to = xcheck_pointer(fmemopen(text, size, "w"));
	Dwarf_Op *ops;
	size_t count = location_at(parameter, entry, &ops);
	Dwarf_Attribute list, inner;

	/* At the entry, a register's value at the entry is in that register. */
	if (count == 2 && ops[0].atom == DW_OP_entry_value &&
	    !dwarf_getlocation_attr(dwarf_attr(parameter, DW_AT_location, &list), ops, &inner))
		dwarf_getlocation(&inner, &ops, &count);
	text[0] = '\0';
	for (size_t i = 0; i < count; i++) {
		Dwarf_Op op = ops[i];

		if (op.atom == DW_OP_fbreg) {
			op.atom = (uint8_t)(DW_OP_breg0 + stack_pointer);
			op.number += (Dwarf_Word)cfa_offset;
		}
		if (op.atom >= DW_OP_reg0 && op.atom <= DW_OP_reg31)
			fprintf(to, "r%d,", op.atom - DW_OP_reg0);
		else if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31)
			fprintf(to, "[r%d%+" PRId64 "],", op.atom - DW_OP_breg0,
				(int64_t)op.number);
		else if (op.atom == DW_OP_piece)
			fprintf(to, "piece%" PRIu64 ",", op.number);
		else
			fprintf(to, "op%#x,", op.atom);
	}
	fclose(to);
}

/*
 * GCC gives a parameter that stays in one place after the prologue no list, but only that place,
 * which is wrong at the entry.
 */
static bool has_list(Dwarf_Die *parameter)
{
	return dwarf_whatform(dwarf_attr(parameter, DW_AT_location, &(Dwarf_Attribute){ 0 })) !=
	       DW_FORM_exprloc;
}

/* Whether a location's text has a piece that lies nowhere. */
static bool is_partial(const char *text)
{
	for (const char *at = text; (at = strstr(at, "piece")); at++) {
		const char *next = strchr(at, ',');

		if (at == text || (next && strncmp(next, ",piece", strlen(",piece")) == 0))
			return true;
	}
	return false;
}

/* @compiled is the compiler's function, or NULL. */
static enum verdict judge(struct function *function, Dwarf_Die *parameter, size_t index,
			  struct function *compiled)
{
	const char *name = dwarf_diename(parameter) ?: "";
	enum verdict verdict = DIFFERENT;
	char ours[256], theirs[256] = "another-type";
	Dwarf_Die twin;

	describe(parameter, function->entry, ours, sizeof(ours));
	if (!ours[0])
		return NO_LOCATION;
	if (!compiled) {
		strcpy(theirs, "no-function");
		verdict = NOT_COMPARABLE;
	} else if (find_twin(&compiled->die, name, index, &twin) &&
		   have_same_type(parameter, &twin)) {
		describe(&twin, compiled->entry, theirs, sizeof(theirs));
		if (strcmp(ours, theirs) == 0)
			return SAME;
		if (!theirs[0] || !has_list(&twin) || is_partial(theirs))
			verdict = NOT_COMPARABLE;
	}
	printf("%s %s %s %s %s\n", verdict == DIFFERENT ? "different" : "incomparable",
	       dwarf_diename(&function->die), name, ours, theirs);
	return verdict;
}

static void choose_machine(Dwarf *dwarf)
{
	GElf_Ehdr header;

	gelf_getehdr(dwarf_getelf(dwarf), &header);
	if (header.e_machine == EM_X86_64) {
		stack_pointer = 7;
		cfa_offset = 8;
	} else if (header.e_machine == EM_S390) {
		stack_pointer = 15;
		cfa_offset = 160;
	} else {
		stack_pointer = 31;
	}
}

int main(int argc, char **argv)
{
	static struct functions ours, theirs;
	size_t counts[NR_VERDICTS] = { 0 };
	struct function *function;

	if (argc != 3)
		return 2;
	read_functions(argv[1], &ours);
	choose_machine(read_functions(argv[2], &theirs));
	kmapx_array_for_each(function, &ours.list) {
		struct function *compiled = find_function(&theirs, function->entry,
							  dwarf_diename(&function->die));
		Dwarf_Die parameter;
		size_t index = 0;

		for (bool more = first_parameter(&function->die, &parameter); more;
		     more = next_parameter(&parameter))
			counts[judge(function, &parameter, index++, compiled)]++;
	}
	printf("%zu %zu %zu %zu\n", counts[SAME], counts[DIFFERENT], counts[NOT_COMPARABLE],
	       counts[NO_LOCATION]);
	return 0;
}
