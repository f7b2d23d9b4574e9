// SPDX-License-Identifier: GPL-2.0-or-later
/* A spinning module that is larger than the other two. */
#define SPIN(name) kxt_c_##name
#include "spin.h"

#ifdef CONFIG_S390
#define NOP_OPERAND " 0"
#else
#define NOP_OPERAND ""
#endif

/* Makes its text some pages longer than the other two's. */
static __used noinline void kxt_c_padding(void)
{
	asm volatile(".rept 0xc000\nnop" NOP_OPERAND "\n.endr");
}
