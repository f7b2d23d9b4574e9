// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel's configuration says of the code that its compiler made. */
#include "../common/extent/extent.h"
#include "compat.h"

/* The tests read it from the module's file, to run the same rules in user space. */
const struct kmapx_codegen kmapx_codegen __used = {
	.alignment = KMAPX_FUNCTION_ALIGNMENT,
	.has_prefixes = IS_ENABLED(CONFIG_CALL_PADDING) ||
			IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS),
	.type_hashes = KMAPX_KCFI,
	.llvm = IS_ENABLED(CONFIG_CC_IS_CLANG),
	.return_thunks = KMAPX_MITIGATION(RETHUNK),
	.retpolines = KMAPX_MITIGATION(RETPOLINE),
	.thunk_prefix = __is_defined(KMAPX_THUNK_PREFIX),
	.traps_after_jumps = KMAPX_MITIGATION(SLS),
};
