// SPDX-License-Identifier: GPL-2.0-or-later
/* The first source file of the made-up kernel that calls.bash builds. */

void run(void);

volatile long total;
const char linux_banner[] = "Linux version 6.12.0-calls (me@here) (gcc) #1 SMP\n";
long counter __attribute__((section(".data..percpu"))) = 1;

/* This has no symbol, and the other file has a function of its name. */
static inline __attribute__((always_inline)) void namesake(long second, long first)
{
	total = second - first;
}

void start(void)
{
#ifdef __aarch64__
	/* Turn on the floating-point registers. */
	__asm__ volatile("msr cpacr_el1, %0; isb" : : "r"(3L << 20));
#endif
	namesake(total, total);
	run();
	__builtin_trap();
}
