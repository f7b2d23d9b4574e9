// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names each PLT slot "target@plt", and each of ppc64's ftrace stubs "function@ftrace".
 * An address stands in for a name that is not known.
 */
#include <linux/kallsyms.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "loads.h"
#include "stubs.h"

#define PLT_SUFFIX "@plt"
#define FTRACE_SUFFIX "@ftrace"
#define NAME_SIZE (KSYM_SYMBOL_LEN + sizeof(FTRACE_SUFFIX))

/*
 * A slot may lead to the module's own init code, whose address is reused once
 * it is freed. A true import is in vmlinux or in a module loaded earlier; and
 * if that is still there afterwards, it was there during the lookup.
 */
static bool name_import(const struct kmapx_owner *owner, unsigned long target, char *name)
{
	char *offset;

	/* Not every kernel keeps the module there while its name is copied. */
	rcu_read_lock();
	sprint_symbol(name, target);
	rcu_read_unlock();

	offset = strstr(name, "+0x0/");
	if (!offset || (strchr(offset, '[') && !kmapx_loads_older_holds(owner->load_id, target)))
		return false;
	*offset = '\0';
	return true;
}

/* Returns the name's length. The module's own symbols are the first @count. */
static size_t name_stub(const struct kmapx_owner *owner, size_t count,
			const struct kmapx_stub *stub, char *name)
{
	const char *own = stub->for_ftrace ?
				  kmapx_symtab_function_around(owner->symtab, count, stub->target) :
				  kmapx_symtab_function_at(owner->symtab, count, stub->target);

	if (own)
		strscpy(name, own, KSYM_SYMBOL_LEN);
	else if (stub->for_ftrace || !name_import(owner, stub->target, name))
		snprintf(name, NAME_SIZE, "0x%lx", stub->target);
	return strlcat(name, stub->for_ftrace ? FTRACE_SUFFIX : PLT_SUFFIX, NAME_SIZE);
}

int kmapx_stubs_name(struct kmapx_owner *owner)
{
	struct kmapx_symtab *symtab = owner->symtab;
	size_t count = symtab->symbols.count;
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
		const struct kmapx_symbol symbol = {
			.address = stub->address,
			.size = stub->size,
			.type = 't',
			.kind = KMAPX_STUB,
			.basis = KMAPX_BASIS_KERNEL,
		};

		err = kmapx_symtab_add(symtab, symbol, name, name_stub(owner, count, stub, name));
		if (err)
			break;
		cond_resched();
	}
	kfree(name);
	kmapx_symtab_sort(symtab);
	return err;
}
