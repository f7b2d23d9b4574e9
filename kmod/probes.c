// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compile probes. Kbuild compiles each section alone, and compat.h gets
 * KMAPX_HAVE_<name> for those that compile. Stable kernels backport too much
 * for a version number to answer any of these.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/shrinker.h>

#define MODULE_FIELD(field) const size_t probe = offsetof(struct module, field)
#define FUNCTION(name) const size_t probe = sizeof(typeof(name) *)

/* SANE_YES and SANE_NO catch a probe mechanism that always gives the same answer. */
#ifdef PROBE_SANE_YES
MODULE_FIELD(name);
#endif

#ifdef PROBE_SANE_NO
MODULE_FIELD(no_such_field);
#endif

#ifdef PROBE_TYPETAB
MODULE_FIELD(core_kallsyms.typetab);
#endif

#ifdef PROBE_NOFAULT_COPY
#include <linux/uaccess.h>
FUNCTION(copy_from_kernel_nofault);
#endif

#ifdef PROBE_SEQ_READ_ITER
#include <linux/seq_file.h>
FUNCTION(seq_read_iter);
#endif

#ifdef PROBE_MODULE_MEMORY
MODULE_FIELD(mem[MOD_TEXT]);
#endif

#ifdef PROBE_ITS_PAGE_ARRAY
MODULE_FIELD(its_page_array);
#endif

#ifdef PROBE_ARCH_ITS_PAGES
MODULE_FIELD(arch.its_pages.pages);
#endif

#ifdef PROBE_S390_TRAMPOLINES
MODULE_FIELD(arch.trampolines_start);
#endif

#ifdef PROBE_PPC_FTRACE_STUBS
#include <linux/ftrace.h>
MODULE_FIELD(arch.ool_stub_count);
/* The instructions end the stub, and at most one pointer precedes them. */
static_assert(offsetof(struct ftrace_ool_stub, insn) ==
	      8 * IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS));
static_assert(sizeof(struct ftrace_ool_stub) == offsetof(struct ftrace_ool_stub, insn) + 16);
#endif

#ifdef PROBE_PROTECTED_KVM_TEST
#include <asm/virt.h>
FUNCTION(is_protected_kvm_enabled);
#endif

#ifdef PROBE_X86_ORC
#include <asm/orc_types.h>
MODULE_FIELD(arch.orc_unwind);
static_assert(sizeof(struct orc_entry) == 6 && offsetof(struct orc_entry, bp_offset) == 2);
const int registers[] = { ORC_REG_PREV_SP, ORC_REG_DX,		ORC_REG_DI,
			  ORC_REG_BP,	   ORC_REG_SP,		ORC_REG_R10,
			  ORC_REG_R13,	   ORC_REG_BP_INDIRECT, ORC_REG_SP_INDIRECT };
#ifdef ORC_TYPE_CALL
static_assert(ORC_TYPE_CALL == 2 && ORC_TYPE_REGS == 3 && ORC_TYPE_REGS_PARTIAL == 4);
#endif
#endif

#ifdef PROBE_FILE_OPEN_ROOT_MNT
FUNCTION(file_open_root_mnt);
#endif

#ifdef PROBE_PDE_DATA
FUNCTION(pde_data);
#endif

#ifdef PROBE_SHRINKER_ALLOC
FUNCTION(shrinker_alloc);
#endif

#ifdef PROBE_SHRINKER_NAME
const size_t probe = sizeof(register_shrinker(NULL, "name"));
#endif

#ifdef PROBE_STRUCT_LAYOUTS
#include "struct_layouts.h"
const void *const probe = &kmapx_struct_layouts;
#endif
