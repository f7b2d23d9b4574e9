/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every difference between kernels' interfaces, chosen by the probes in probes.c.
 * The rest of the module is written for the newest kernel.
 */
#ifndef KMAPX_COMPAT_H
#define KMAPX_COMPAT_H

#include "probes.h"

/*
 * The guard: what the module can't do without. Kbuild preprocesses this file before it compiles
 * anything, so a kernel that lacks one of these gets its message and no compiler errors.
 */
#if !defined(KMAPX_HAVE_SANE_YES) || defined(KMAPX_HAVE_SANE_NO)
#error "kmapx's compile probes are broken: see .probe-SANE_YES.log"

#elif !defined(CONFIG_KALLSYMS)
#error "kmapx needs CONFIG_KALLSYMS"

/* A module is told from the head of the list by its kobject. */
#elif !defined(CONFIG_SYSFS)
#error "kmapx needs CONFIG_SYSFS"

/* Before typetab (5.2), the type letter overwrote a symbol's size. */
#elif !defined(KMAPX_HAVE_TYPETAB)
#error "kmapx needs Linux 5.10 or later: this kernel lacks typetab in struct mod_kallsyms"

#elif !defined(KMAPX_HAVE_NOFAULT_COPY) /* 5.8 */
#error "kmapx needs Linux 5.10 or later: this kernel lacks copy_from_kernel_nofault()"

#elif !defined(KMAPX_HAVE_SEQ_READ_ITER) /* 5.10 */
#error "kmapx needs Linux 5.10 or later: this kernel lacks seq_read_iter()"
#endif

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "../common/orc.h"
#include "../common/stubs.h"
#include "owner.h"

#ifndef KMAPX_HAVE_FILE_OPEN_ROOT_MNT /* 5.14 */
#define file_open_root_mnt(mnt, name, flags, mode) \
	file_open_root((mnt)->mnt_root, mnt, name, flags, mode)
#endif

#ifndef KMAPX_HAVE_PDE_DATA /* 5.17 */
#define pde_data(inode) PDE_DATA(inode)
#endif

#ifndef ITER_DEST /* 6.2 */
#define ITER_DEST READ
#endif

#ifndef KMAPX_HAVE_SHRINKER_ALLOC /* 6.7 */
static inline struct shrinker *shrinker_alloc(unsigned int flags, const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), KMAPX_GFP);

	if (!shrinker)
		return NULL;
	shrinker->seeks = DEFAULT_SEEKS;
	return shrinker;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

static inline int kmapx_shrinker_register(struct shrinker *shrinker)
{
#if defined(KMAPX_HAVE_SHRINKER_ALLOC)
	shrinker_register(shrinker);
	return 0;
#elif defined(KMAPX_HAVE_SHRINKER_NAME) /* 6.0 */
	return register_shrinker(shrinker, KBUILD_MODNAME);
#else
	return register_shrinker(shrinker);
#endif
}

/*
 * Returns one of a module's own regions, from KMAPX_TEXT to KMAPX_INIT_TEXT.
 * In 6.4 the single core block became one allocation for each kind.
 */
#ifdef KMAPX_HAVE_MODULE_MEMORY
static inline struct kmapx_region kmapx_module_region(const struct module *mod,
						      enum kmapx_region_kind kind)
{
	static const enum mod_mem_type types[] = {
		[KMAPX_TEXT] = MOD_TEXT,
		[KMAPX_RODATA] = MOD_RODATA,
		[KMAPX_RO_AFTER_INIT] = MOD_RO_AFTER_INIT,
		[KMAPX_DATA] = MOD_DATA,
		[KMAPX_INIT_TEXT] = MOD_INIT_TEXT,
	};
	const struct module_memory *mem = &mod->mem[types[kind]];

	return (struct kmapx_region){
		.start = (unsigned long)mem->base,
		.size = mem->size,
		.kind = kind,
	};
}
#else
static inline struct kmapx_region kmapx_module_region(const struct module *mod,
						      enum kmapx_region_kind kind)
{
	const struct module_layout *block = &mod->core_layout;
	unsigned int from = 0;
	unsigned int to;

#ifdef CONFIG_ARCH_WANTS_MODULES_DATA_IN_VMALLOC
	if (kind != KMAPX_TEXT)
		block = &mod->data_layout;
#endif
	switch (kind) {
	case KMAPX_RODATA:
		from = block->text_size;
		to = block->ro_size;
		break;
	case KMAPX_RO_AFTER_INIT:
		from = block->ro_size;
		to = block->ro_after_init_size;
		break;
	case KMAPX_DATA:
		from = block->ro_after_init_size;
		to = block->size;
		break;
	case KMAPX_INIT_TEXT:
		block = &mod->init_layout;
		fallthrough;
	default:
		to = block->text_size;
	}
	return (struct kmapx_region){
		.start = (unsigned long)block->base + from,
		.size = to - from,
		.kind = kind,
	};
}
#endif

/*
 * struct module_sect_attrs is private, but it has always begun with a public
 * attribute group. An entry's address moved into ->private in 6.14; before
 * that it is the word after the attribute.
 */
static inline const struct attribute_group *kmapx_section_group(const struct module *mod)
{
	return (const struct attribute_group *)mod->sect_attrs;
}

static inline long kmapx_section_address(const struct bin_attribute *attr, unsigned long *address)
{
	long err = copy_from_kernel_nofault(address, &attr->private, sizeof(*address));

	if (err || *address)
		return err;
	return copy_from_kernel_nofault(address, attr + 1, sizeof(*address));
}

/* struct kernel_symbol, which has been private since 6.5. */
#ifdef CONFIG_HAVE_ARCH_PREL32_RELOCATIONS
struct kmapx_export {
	int value, name, namespace;
};

#define kmapx_export_field(export, field) ((unsigned long)offset_to_ptr(&(export)->field))
#else
struct kmapx_export {
	unsigned long value, name, namespace;
};

#define kmapx_export_field(export, field) ((export)->field)
#endif

/* x86's thunks against Indirect Target Selection: 6.15, and backported. */
static inline void *const *kmapx_module_its_pages(const struct module *mod, int *count)
{
#if defined(KMAPX_HAVE_ARCH_ITS_PAGES)
	*count = mod->arch.its_pages.num;
	return mod->arch.its_pages.pages;
#elif defined(KMAPX_HAVE_ITS_PAGE_ARRAY)
	*count = mod->its_num_pages;
	return mod->its_page_array;
#else
	*count = 0;
	return NULL;
#endif
}

/* x86's options got their prefix in 6.9. */
#define KMAPX_MITIGATION(name) (IS_ENABLED(CONFIG_MITIGATION_##name) || IS_ENABLED(CONFIG_##name))

/* kCFI's option was renamed in 6.18. */
#define KMAPX_KCFI (IS_ENABLED(CONFIG_CFI) || IS_ENABLED(CONFIG_CFI_CLANG))

/* Function alignment is an option since 6.2. Before that, the compilers chose 16 for x86-64. */
#if defined(CONFIG_FUNCTION_ALIGNMENT) && CONFIG_FUNCTION_ALIGNMENT
#define KMAPX_FUNCTION_ALIGNMENT CONFIG_FUNCTION_ALIGNMENT
#else
#define KMAPX_FUNCTION_ALIGNMENT (IS_ENABLED(CONFIG_X86_64) ? 16 : 4)
#endif

/* ppc64's out-of-line ftrace stubs: 6.13. */
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS
#define KMAPX_FTRACE_STUBS (&kmapx_ppc64_ftrace_stubs_with_ops)
#else
#define KMAPX_FTRACE_STUBS (&kmapx_ppc64_ftrace_stubs)
#endif

static inline struct kmapx_region kmapx_module_ftrace_stubs(const struct module *mod)
{
	struct kmapx_region area = { .kind = KMAPX_TEXT };

#ifdef KMAPX_HAVE_PPC_FTRACE_STUBS
	area.start = (unsigned long)mod->arch.ool_stubs;
	area.size = (unsigned long)mod->arch.ool_stub_count * KMAPX_FTRACE_STUBS->size;
#endif
	return area;
}

/* arm64's protected KVM: 5.11. A kernel that has no way to say counts as running it. */
#ifdef KMAPX_HAVE_PROTECTED_KVM_TEST
#include <asm/virt.h>
#define kmapx_protected_kvm() is_protected_kvm_enabled()
#else
#define kmapx_protected_kvm() IS_ENABLED(CONFIG_ARM64)
#endif

/* Only variables.c asks for the struct layouts, since their headers are slow to compile. */
#if defined(KMAPX_WANTS_STRUCT_LAYOUTS) && defined(KMAPX_HAVE_STRUCT_LAYOUTS)
#include "struct_layouts.h"
#elif defined(KMAPX_WANTS_STRUCT_LAYOUTS)
static const struct kmapx_struct_layouts kmapx_struct_layouts = {
	.are_tables_relative = IS_ENABLED(CONFIG_HAVE_ARCH_PREL32_RELOCATIONS),
};
#endif

#ifdef KMAPX_HAVE_X86_ORC
#include <asm/orc_types.h>
#endif

/* The layout is unknown without ORC, and where an entry is not as the probe expects. */
static inline struct kmapx_orc_layout kmapx_orc_layout(void)
{
	struct kmapx_orc_layout layout = {};

#ifdef KMAPX_HAVE_X86_ORC
	layout.registers[KMAPX_ORC_PREV_SP] = ORC_REG_PREV_SP;
#ifdef ORC_REG_AX /* 7.x */
	layout.registers[KMAPX_ORC_AX] = ORC_REG_AX;
#endif
	layout.registers[KMAPX_ORC_DX] = ORC_REG_DX;
	layout.registers[KMAPX_ORC_DI] = ORC_REG_DI;
	layout.registers[KMAPX_ORC_BP] = ORC_REG_BP;
	layout.registers[KMAPX_ORC_SP] = ORC_REG_SP;
	layout.registers[KMAPX_ORC_R10] = ORC_REG_R10;
	layout.registers[KMAPX_ORC_R13] = ORC_REG_R13;
	layout.registers[KMAPX_ORC_BP_INDIRECT] = ORC_REG_BP_INDIRECT;
	layout.registers[KMAPX_ORC_SP_INDIRECT] = ORC_REG_SP_INDIRECT;
#ifdef ORC_TYPE_CALL /* 6.4 */
	layout.call_type = ORC_TYPE_CALL;
#endif
#endif
	return layout;
}

/* s390's ftrace trampolines: 5.15. */
static inline struct kmapx_region kmapx_module_trampolines(const struct module *mod)
{
	struct kmapx_region region = { .kind = KMAPX_TRAMPOLINES };

#ifdef KMAPX_HAVE_S390_TRAMPOLINES
	region.start = (unsigned long)mod->arch.trampolines_start;
	region.size = (unsigned long)mod->arch.trampolines_end - region.start;
#endif
	return region;
}

#endif
