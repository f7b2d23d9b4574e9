// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a module lies: its regions, its sections' bounds, and its build-id. */
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "compat.h"
#include "identity.h"
#include "layout.h"
#include "sections.h"

/* The owner has room for its blocks, so that reading them can't sleep or fail. */
struct kmapx_owner *kmapx_layout_create(enum module_state state)
{
	struct kmapx_owner *owner = kmapx_owner_create();

	if (!owner || kmapx_vec_reserve(&owner->regions, KMAPX_PERCPU_AREA + 1)) {
		kmapx_owner_put(owner);
		return NULL;
	}
	owner->state = state;
	owner->has_init = state == MODULE_STATE_COMING;
	return owner;
}

/* Reads struct module alone, which RCU is enough for. */
void kmapx_layout_read_blocks(struct kmapx_owner *owner, const struct module *mod)
{
	enum kmapx_region_kind kind;

	strscpy(owner->name, mod->name, sizeof(owner->name));
	for (kind = KMAPX_TEXT; kind <= KMAPX_DATA; kind++) {
		struct kmapx_region block = kmapx_module_block(mod, kind);

		kmapx_owner_add_region(owner, block);
		/* The same sum as sysfs's coresize. */
		if (kind == KMAPX_TEXT || !IS_ENABLED(CONFIG_ARCH_WANTS_MODULES_DATA_IN_VMALLOC))
			owner->core_size += block.size;
	}
	if (owner->has_init)
		kmapx_owner_add_region(owner, kmapx_module_block(mod, KMAPX_INIT_TEXT));
#ifdef CONFIG_SMP
	kmapx_owner_add_region(owner, (struct kmapx_region){ (__force unsigned long)mod->percpu,
							     mod->percpu_size, KMAPX_PERCPU_AREA });
#endif
}

static int compare_sections(const void *left, const void *right)
{
	const struct kmapx_section *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* The kernel keeps no sizes for sections. */
static void bound_sections(struct kmapx_owner *owner)
{
	struct kmapx_section *section, *end = owner->sections.at + owner->sections.count;

	sort(owner->sections.at, owner->sections.count, sizeof(*section), compare_sections, NULL);
	kmapx_vec_for_each(section, &owner->sections) {
		if (section->basis != KMAPX_BASIS_GAP)
			continue;
		section->size = kmapx_owner_bytes_from(owner, section->start);
		if (section + 1 < end)
			section->size = min(section->size, section[1].start - section->start);
	}
}

static void read_build_id(struct kmapx_owner *owner)
{
	const struct kmapx_section *note = kmapx_owner_section(owner, ".note.gnu.build-id");
	u32 copy[16];
	size_t size;

	if (!note)
		return;
	size = min_t(size_t, note->size, sizeof(copy));
	if (!copy_from_kernel_nofault(copy, (void *)note->start, size))
		kmapx_build_id_parse(&owner->build_id, copy, size);
}

/* For a pinned module. Its ->sect_attrs holds still only once it @was_live. */
int kmapx_layout_read(struct kmapx_owner *owner, const struct module *mod, bool was_live)
{
	int err;

	kmapx_layout_read_blocks(owner, mod);
	err = kmapx_arch_layout(owner, mod);
	if (err || !was_live)
		return err;
	err = kmapx_sections_read(owner, mod);
	if (err)
		return err;
	bound_sections(owner);
	read_build_id(owner);
	return 0;
}
