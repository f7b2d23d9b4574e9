// SPDX-License-Identifier: GPL-2.0-or-later
/* One owner's symbols and their names: filling, sorting and searching them. */
#include <linux/hash.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "owner.h"

int kmapx_strtab_add(struct kmapx_strtab *strtab, const char *name, size_t length, u32 *offset)
{
	char *copy;
	int err;

	err = kmapx_vec_reserve(&strtab->bytes, length + 1);
	if (err)
		return err;

	*offset = strtab->bytes.count;
	copy = strtab->bytes.at + *offset;
	memcpy(copy, name, length);
	copy[length] = '\0';
	strtab->bytes.count += length + 1;
	return 0;
}

struct kmapx_symtab *kmapx_symtab_create(void)
{
	return kzalloc(sizeof(struct kmapx_symtab), KMAPX_GFP);
}

void kmapx_symtab_destroy(struct kmapx_symtab *symtab)
{
	if (!symtab)
		return;
	kmapx_vec_free(&symtab->symbols);
	kmapx_vec_free(&symtab->stubs);
	kmapx_vec_free(&symtab->names.bytes);
	kfree(symtab);
}

int kmapx_symtab_prealloc(struct kmapx_symtab *symtab)
{
	int err;

	err = kmapx_vec_prealloc(&symtab->symbols, 0);
	if (err)
		return err;
	err = kmapx_vec_prealloc(&symtab->stubs, 0);
	if (err)
		return err;
	return kmapx_vec_prealloc(&symtab->names.bytes, 0);
}

void kmapx_symtab_allow_growth(struct kmapx_symtab *symtab)
{
	symtab->symbols.fixed = false;
	symtab->stubs.fixed = false;
	symtab->names.bytes.fixed = false;
}

int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_entry symbol, const char *name,
		     size_t length)
{
	int err;

	err = kmapx_strtab_add(&symtab->names, name, length, &symbol.name);
	if (err)
		return err;
	return kmapx_vec_push(&symtab->symbols, symbol);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kmapx_entry *a = left;
	const struct kmapx_entry *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	/* Aliases keep the order that they came in, which their names' offsets record. */
	return KMAPX_COMPARE(a->name, b->name);
}

static bool is_sorted(const struct kmapx_symtab *symtab)
{
	const struct kmapx_entry *symbols = symtab->symbols.at;
	size_t i;

	for (i = 1; i < symtab->symbols.count; i++)
		if (symbols[i - 1].address > symbols[i].address)
			return false;
	return true;
}

void kmapx_symtab_sort(struct kmapx_symtab *symtab)
{
	/* kallsyms arrives sorted, and sort() would take as long regardless. */
	if (is_sorted(symtab))
		return;
	sort(symtab->symbols.at, symtab->symbols.count, sizeof(struct kmapx_entry), compare_symbols,
	     NULL);
}

size_t kmapx_symtab_lower_bound(const struct kmapx_symtab *symtab, size_t count,
				unsigned long address)
{
	size_t low = 0;
	size_t high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symtab->symbols.at[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *kmapx_symtab_function_at(const struct kmapx_symtab *symtab, size_t count,
				     unsigned long address)
{
	const struct kmapx_entry *symbols = symtab->symbols.at;
	size_t i = kmapx_symtab_lower_bound(symtab, count, address);

	for (; i < count && symbols[i].address == address; i++)
		if (symbols[i].kind == KMAPX_FUNC)
			return kmapx_symbol_name(symtab, &symbols[i]);
	return NULL;
}

const char *kmapx_symtab_function_around(const struct kmapx_symtab *symtab, size_t count,
					 unsigned long address)
{
	size_t i = kmapx_symtab_lower_bound(symtab, count, address + 1);

	while (i--) {
		const struct kmapx_entry *symbol = &symtab->symbols.at[i];

		if (symbol->kind != KMAPX_FUNC)
			continue;
		if (address - symbol->address >= symbol->size)
			return NULL;
		/* Of several aliases, the first gives the name. */
		return kmapx_symtab_function_at(symtab, count, symbol->address);
	}
	return NULL;
}

unsigned long kmapx_symtab_marker(const struct kmapx_symtab *symtab, const char *name)
{
	const struct kmapx_entry *symbol;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		if (symbol->kind != KMAPX_MARKER)
			continue;
		if (!strcmp(kmapx_symbol_name(symtab, symbol), name))
			return symbol->address;
	}
	return 0;
}

static u64 mix(u64 digest, u64 value)
{
	return rol64(digest ^ value, 32) * GOLDEN_RATIO_64;
}

/* A size may come from code that has been patched since, and more PLT slots may be in use. */
u64 kmapx_symtab_digest(const struct kmapx_symtab *symtab)
{
	u64 digest = symtab->names.bytes.count;
	const struct kmapx_entry *symbol;
	const struct kmapx_stub *stub;

	kmapx_vec_for_each(symbol, &symtab->symbols)
		digest = mix(digest, symbol->size << 8 | symbol->basis);
	kmapx_vec_for_each(stub, &symtab->stubs)
		digest = mix(digest, stub->target);
	return digest ?: 1;
}
