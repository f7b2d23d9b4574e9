// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stubs that an architecture's loader adds to a module: finding them, and naming each PLT slot
 * "target@plt" and each of ppc64's ftrace stubs "function@ftrace".
 */
#include <linux/kallsyms.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "../common/stubs.h"
#include "compat.h"
#include "internal.h"

#define NAME_SIZE (KSYM_SYMBOL_LEN + sizeof(KMAPX_FTRACE_SUFFIX))

static u64 read_own_pointer(const void *owner, u64 wide_address)
{
	unsigned long address = wide_address;
	unsigned long pointer;

	if (kmapx_owner_bytes_from(owner, address) < sizeof(pointer))
		return 0;
	if (copy_from_kernel_nofault(&pointer, (void *)address, sizeof(pointer)))
		return 0;
	return pointer;
}

/* Reads nothing outside the module's own memory. */
static int scan_range(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		      unsigned long start, unsigned long size,
		      const struct kmapx_slot_format *format)
{
	struct kmapx_stub stub = { .size = format->size, .for_ftrace = format->for_ftrace };
	u8 copy[KMAPX_SLOT_SIZE_MAX];
	struct kmapx_slot slot = { .bytes = copy,
				   .read_pointer = read_own_pointer,
				   .module = owner };
	unsigned long offset;
	int err;

	size = min(size, kmapx_owner_bytes_from(owner, start));
	err = kmapx_vec_reserve(&symtab->stubs, size / stub.size);
	if (err)
		return err;

	for (offset = 0; offset + stub.size <= size; offset += stub.size) {
		stub.address = start + offset;
		if (copy_from_kernel_nofault(copy, (void *)stub.address, stub.size))
			break;
		slot.address = stub.address;
		stub.target = format->target(&slot);
		if (!stub.target)
			continue;
		err = kmapx_vec_push(&symtab->stubs, stub);
		if (err)
			return err;
	}
	return 0;
}

static int scan_section(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			const char *name, const struct kmapx_slot_format *format)
{
	const struct kmapx_section *section = kmapx_owner_section(owner, name);

	if (!section)
		return 0;
	return scan_range(symtab, owner, section->start, section->size, format);
}

static int find_arm64(struct kmapx_symtab *symtab, const struct kmapx_owner *owner, const char *plt,
		      const char *ftrace_trampoline)
{
	int err;

	err = scan_section(symtab, owner, plt, &kmapx_arm64_plt);
	if (err)
		return err;
	return scan_section(symtab, owner, ftrace_trampoline, &kmapx_arm64_plt);
}

static int find_ppc64(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		      const struct module *mod)
{
	struct kmapx_region area = kmapx_module_ftrace_stubs(mod);
	int err;

	err = scan_section(symtab, owner, ".stubs", &kmapx_ppc64_stubs);
	if (err)
		return err;
	return scan_range(symtab, owner, area.start, area.size, KMAPX_FTRACE_STUBS);
}

static int find_s390(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	size_t nr_before = symtab->stubs.count;
	int err;

	err = scan_section(symtab, owner, ".plt", &kmapx_s390_long_plt);
	if (err || symtab->stubs.count > nr_before)
		return err;
	return scan_section(symtab, owner, ".plt", &kmapx_s390_short_plt);
}

int kmapx_stubs_find(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return find_arm64(symtab, owner, ".plt", ".text.ftrace_trampoline");
	if (IS_ENABLED(CONFIG_PPC64) && IS_ENABLED(CONFIG_CPU_LITTLE_ENDIAN))
		return find_ppc64(symtab, owner, mod);
	/* RISC-V's mod->arch points at section headers that have been freed, so go by name. */
	if (IS_ENABLED(CONFIG_RISCV))
		return scan_section(symtab, owner, ".plt", &kmapx_riscv_plt);
	if (IS_ENABLED(CONFIG_S390))
		return find_s390(symtab, owner);
	return 0;
}

int kmapx_stubs_find_init(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return find_arm64(symtab, owner, ".init.plt", ".init.text.ftrace_trampoline");
	return 0;
}

/* Puts the name of the imported function at @target in @name. Returns false if there is none. */
static bool name_import(const struct kmapx_owner *owner, unsigned long target, char *name)
{
	bool is_in_module;
	char *offset;

	/* Not every kernel keeps the module there while its name is copied. */
	rcu_read_lock();
	sprint_symbol(name, target);
	rcu_read_unlock();

	/* "name+0x0/0x40 [module]" */
	offset = strstr(name, "+0x0/");
	if (!offset)
		return false;
	/*
	 * A slot may lead to the module's own init code, whose address is reused once it is freed.
	 * A true import is in vmlinux or in a module loaded earlier; and if that is still there
	 * afterwards, it was there during the lookup.
	 */
	is_in_module = strchr(offset, '[');
	if (is_in_module && !kmapx_loads_older_holds(owner->load_id, target))
		return false;
	*offset = '\0';
	return true;
}

/* The module's own symbols are the first @nr_own. An address stands in for an unknown name. */
static void name_target(const struct kmapx_owner *owner, size_t nr_own,
			const struct kmapx_stub *stub, char *name)
{
	const char *own;

	if (stub->for_ftrace)
		own = kmapx_symtab_function_around(owner->symtab, nr_own, stub->target);
	else
		own = kmapx_symtab_function_at(owner->symtab, nr_own, stub->target);

	if (own)
		strscpy(name, own, KSYM_SYMBOL_LEN);
	else if (stub->for_ftrace || !name_import(owner, stub->target, name))
		snprintf(name, NAME_SIZE, "0x%lx", stub->target);
}

int kmapx_stubs_name(struct kmapx_owner *owner)
{
	struct kmapx_symtab *symtab = owner->symtab;
	size_t nr_own = symtab->symbols.count;
	struct kmapx_stub *stub;
	char *name;
	int err = 0;

	kmapx_symtab_sort(symtab);
	if (!symtab->stubs.count)
		return 0;
	name = kmalloc(NAME_SIZE, KMAPX_GFP);
	if (!name)
		return -ENOMEM;

	kmapx_vec_for_each(stub, &symtab->stubs) {
		const struct kmapx_entry symbol = {
			.address = stub->address,
			.size = stub->size,
			.type = 't',
			.kind = KMAPX_STUB,
			.basis = KMAPX_BASIS_KERNEL,
		};
		size_t length;

		name_target(owner, nr_own, stub, name);
		length = strlcat(name, stub->for_ftrace ? KMAPX_FTRACE_SUFFIX : KMAPX_PLT_SUFFIX,
				 NAME_SIZE);
		err = kmapx_symtab_add(symtab, symbol, name, length);
		if (err)
			break;
		cond_resched();
	}

	kfree(name);
	kmapx_symtab_sort(symtab);
	return err;
}
