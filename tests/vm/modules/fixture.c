// SPDX-License-Identifier: GPL-2.0-or-later
/* Plants symbols whose names, kinds and sizes the tests know. */
#include <linux/module.h>
#include <linux/percpu.h>

#include "fixture.h"

static __used char kxt_array[128 * 1024];
static __used const u32 kxt_constant[3] = { 1, 2, 3 };
static __used u64 kxt_variable = 0x1122334455667788;
static __used u16 kxt_sealed __ro_after_init = 7;
static __used DEFINE_PER_CPU(u64[5], kxt_percpu);

PLANT_DUPLICATE(3)

static PLANTED_COLD int kxt_cold(int x)
{
	return x ^ 0x55;
}

#define TWICE(s) s s
#define X16 "xxxxxxxxxxxxxxxx"
#define X112 TWICE(TWICE(X16)) TWICE(X16) X16
#define X128 X112 X16

/*
 * "kxt_long_" and a 7-character tag make 16. LTO would name a section after each,
 * and a copy of sysfs can't have so long a file name.
 */
#define PLANT_LONG(length, name)                                      \
	static int kxt_long_##length(void) asm(name);                 \
	static PLANTED __section(".text") int kxt_long_##length(void) \
	{                                                             \
		return length;                                        \
	}

#define X111 TWICE(TWICE(X16)) TWICE(X16) "xxxxxxxxxxxxxxx"

PLANT_LONG(127, "kxt_long_127_xxx" X111)
PLANT_LONG(128, "kxt_long_128_xxx" X112)
PLANT_LONG(255, "kxt_long_255_xxx" X111 X128)
PLANT_LONG(256, "kxt_long_256_xxx" X112 X128)
PLANT_LONG(511, "kxt_long_511_xxx" X111 X128 X128 X128)

/* A 5-byte object with labels at, in and after it, and one with an awkward name. */
asm(".pushsection .data, \"aw\"\n"
    ".balign 64\n"
    "kxt_label:\n"
    "\"$d.5\":\n"
    "kxt_labelled: .byte 1, 2\n"
    "kxt_inner_label: .byte 3, 4, 5\n"
    ".type kxt_labelled, %object\n"
    ".size kxt_labelled, 5\n"
    ".balign 64\n"
    "\"#kxt odd name\": .byte 1\n"
    ".type \"#kxt odd name\", %object\n"
    ".size \"#kxt odd name\", 1\n"
    ".balign 64\n"
    ".popsection");

int kxt_exported(int x);
PLANTED int kxt_exported(int x)
{
	return kxt_duplicate(x) + kxt_cold(x);
}
EXPORT_SYMBOL(kxt_exported);

static int __init kxt_fixture_init(void)
{
	return kxt_exported(1) ? 0 : -EINVAL;
}

static void __exit kxt_fixture_exit(void)
{
	kxt_exported(2);
}

module_init(kxt_fixture_init);
module_exit(kxt_fixture_exit);
MODULE_DESCRIPTION("kmapx test: known symbols");
MODULE_LICENSE("GPL");
