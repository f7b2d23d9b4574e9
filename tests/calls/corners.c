// SPDX-License-Identifier: GPL-2.0-or-later
/* A function for each corner of the calling conventions. run() calls each. */

/* The compiler must keep the function and its arguments as they are. */
#define OPAQUE __attribute__((noipa, no_reorder))

extern volatile long total;

/* clang-format off */
struct empty {};
struct one { signed char a; };
struct three { signed char a[3]; };
struct four { short a, b; };
struct twelve { int a, b, c; };
struct pair { long a, b; };
struct large { long a, b, c; };
struct bits { unsigned int a : 3, b : 20; };
struct packed { signed char a; long b; } __attribute__((packed));
struct padded { long a __attribute__((aligned(16))); };
struct real { double a; };
typedef union { long *a; const long *b; } either __attribute__((transparent_union));
typedef const struct pair named_pair;
typedef void nothing;
enum colour { RED, GREEN };
typedef __int128 wide;
/* clang-format on */

/* This lies first, next to the other file's functions. */
static OPAQUE void namesake(long first, long second)
{
}

/* clang-format off */
OPAQUE void first_of_file(void) {}
OPAQUE nothing small(signed char a, short b, int c, _Bool d, enum colour e) {}
OPAQUE void many(long a, long b, long c, long d, long e, long f, long g, long h, short i, int j) {}
OPAQUE void structs(struct one a, struct three b, struct four c, struct bits d, long e) {}
OPAQUE void pairs(named_pair a, struct twelve b, long c) {}
OPAQUE void odd_pair(long a, struct pair b, long c) {}
OPAQUE void copied(long a, struct large b, long c) {}
OPAQUE void one_left(long a, long b, long c, long d, long e, struct twelve f, long g) {}
OPAQUE void late(struct pair a, struct pair b, struct pair c, long d, struct twelve e, long f,
		 struct large g, struct four h) {}
OPAQUE void wides(long a, wide b, long c) {}
OPAQUE void late_wide(wide a, wide b, wide c, wide d, long e, wide f, long g) {}
OPAQUE void hollow(long a, struct empty b, long c) {}
OPAQUE void transparent(either a, long b) {}
OPAQUE void variadic(long a, int b, ...) {}
OPAQUE void packed(long a, struct packed b, long c) {}
OPAQUE void padded(long a, struct padded b, long c) {}
OPAQUE void floating(long a, double b, long c) {}
OPAQUE void real(long a, struct real b, long c) {}
OPAQUE struct empty gives_empty(long a) { return (struct empty){}; }
OPAQUE struct four gives_four(long a) { return (struct four){ 0 }; }
OPAQUE struct pair gives_pair(long a) { return (struct pair){ 0 }; }
OPAQUE struct large gives_large(long a) { return (struct large){ 0 }; }
OPAQUE struct packed gives_packed(long a) { return (struct packed){ 0 }; }
OPAQUE wide gives_wide(long a) { return 0; }
/* clang-format on */

/* This has a prologue for gdb to skip. */
OPAQUE void framed(long a, long b)
{
	first_of_file();
	total = a + b;
}

/* This has no frame, so its loop starts at its first instruction. */
OPAQUE __attribute__((optimize("omit-frame-pointer"))) void looping(long a)
{
	do
		__asm__ volatile("" : "+r"(a));
	while (--a);
}

/* This comes back to its first instruction from a cold part, as GCC would name it. */
OPAQUE __attribute__((optimize("omit-frame-pointer"))) void retrying(long a)
{
#ifdef __x86_64__
	__asm__(".pushsection .text.unlikely, \"ax\"\n"
		"retrying.cold: jmp retrying\n"
		".size retrying.cold, . - retrying.cold\n"
		".popsection");
#endif
}

/* GCC drops the unused argument, and gives the function a suffix. */
static __attribute__((noinline)) void cloned(long a, long b)
{
	total = b;
}

void run(void)
{
	const struct twelve twelve = { 21, 22, 23 };
	const struct large large = { 31, 32, 33 };
	const struct pair pair = { 11, 12 };
	const struct four four = { 41, -42 };

	small(-1, -2, -3, 1, GREEN);
	many(1, 2, 3, 4, 5, 6, 7, 8, -9, -10);
	structs((struct one){ 1 }, (struct three){ { 2, 3, 4 } }, four, (struct bits){ 5, 6 }, 7);
	pairs(pair, twelve, 3);
	odd_pair(1, pair, 3);
	copied(1, large, 3);
	one_left(1, 2, 3, 4, 5, twelve, 7);
	late(pair, pair, pair, 4, twelve, 6, large, four);
	wides(1, (wide)1 << 64 | 2, 3);
	late_wide(1, 2, 3, 4, 5, -6, 7);
	hollow(1, (struct empty){}, 3);
	transparent((long *)1, 2);
	variadic(1, 2, 3);
	packed(1, (struct packed){ 2, 3 }, 4);
	padded(1, (struct padded){ 2 }, 3);
	floating(1, 2, 3);
	real(1, (struct real){ 2 }, 3);
	gives_empty(1);
	gives_four(1);
	gives_pair(1);
	gives_large(1);
	gives_packed(1);
	gives_wide(1);
	namesake(1, 2);
	looping(1);
	cloned(total, total);
	framed(1, 2);
}
