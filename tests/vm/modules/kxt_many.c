// SPDX-License-Identifier: GPL-2.0-or-later
/* A thousand functions: about 100 KiB of symbol rows for each load. */
#include <linux/module.h>

#include "fixture.h"

#define ONE(n)                                                        \
	static PLANTED int kxt_one_of_many_with_a_long_name_##n(void) \
	{                                                             \
		return n;                                             \
	}
#define TEN(each, n)                                                                            \
	each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) \
		each(n##8) each(n##9)
#define ONES(n) TEN(ONE, n)
#define TENS(n)    \
	ONES(n##0) \
	ONES(n##1) \
	ONES(n##2) ONES(n##3) ONES(n##4) ONES(n##5) ONES(n##6) ONES(n##7) ONES(n##8) ONES(n##9)

/* clang-format off */
TENS(10) TENS(11) TENS(12) TENS(13) TENS(14) TENS(15) TENS(16) TENS(17) TENS(18) TENS(19)

MODULE_DESCRIPTION("kmapx test: many symbols");
MODULE_LICENSE("GPL");
/* clang-format on */
