// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fakeperf little|big [pipe|rich]: makes a perf.data on standard output, which must
 * be a file, from lines on standard input. It shares no code with kmapx.
 * A rich file's samples are loads from DATA that miss in another CPU's cache, and have
 * a call chain, and DATA again as a tracepoint's field. With DEFER set, its event defers chains.
 *
 *	sample TIME IP [COUNT]		one a nanosecond, from TIME on
 *	guest TIME IP [COUNT]		the same in a guest's kernel
 *	mmap START SIZE PGOFF NAME	a kernel record
 *	id HEX NAME			in the build-id table
 *	event TIME IP TID DATA [FRAME...]	a sample of the rich kind
 *	deferred TIME TID COOKIE [FRAME...]	the user part of a call chain
 *	ksymbol TIME START SIZE FLAGS [STALE]	STALE is what the ring held after the trailer
 *	bpf TIME [STALE]		a BPF_EVENT record
 *	poke TIME [STALE]		a TEXT_POKE record
 *	record TYPE			an empty record
 *	release NAME			the kernel's
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ATTR_SIZE 112
#define ROUND_SAMPLES 10000
#define WORDS_MAX 16

static bool big, is_pipe, is_rich;
static char release[256];

static void put(FILE *to, uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		fputc_unlocked((int)(value >> 8 * (big ? size - 1 - i : i) & 0xff), to);
}

static void put_zeros(FILE *to, size_t count)
{
	while (count--)
		fputc(0, to);
}

static void put_header(FILE *to, uint64_t type, uint64_t misc, uint64_t size)
{
	put(to, type, 4);
	put(to, misc, 2);
	put(to, size, 2);
}

static void put_name(FILE *to, const char *name)
{
	fputs(name, to);
	put_zeros(to, 256 - strlen(name));
}

static uint64_t flag(int bit)
{
	return 1ULL << (big ? 63 - bit : bit);
}

static void put_attr(void)
{
	put(stdout, 1, 4); /* a software event: the CPU clock */
	put(stdout, ATTR_SIZE, 4);
	put(stdout, 0, 8);
	put(stdout, 1, 8);
	/* IP, TID and TIME; and ADDR, CALLCHAIN, CPU, RAW, WEIGHT and DATA_SRC */
	put(stdout, 7 | (is_rich ? 0xc4a8 : 0), 8);
	put(stdout, 0, 8);
	put(stdout, flag(18) | (is_rich && getenv("DEFER") ? flag(38) : 0),
	    8); /* sample_id_all, defer_callchain */
	put_zeros(stdout, ATTR_SIZE - 48);
}

static void put_trailer(uint64_t tid, uint64_t time)
{
	put(stdout, tid, 4);
	put(stdout, tid, 4);
	put(stdout, time, 8);
	put_zeros(stdout, is_rich ? 8 : 0);
}

static void put_frames(const uint64_t *frames, int count)
{
	put(stdout, (uint64_t)count, 8);
	for (int i = 0; i < count; i++)
		put(stdout, frames[i], 8);
}

static void put_event(const uint64_t *number, int nr_frames)
{
	const uint64_t load = 2, level_3_hit = (0x40 | 2) << 5, modified_elsewhere = 0x10 << 19;

	put_header(stdout, 9, 1, 88 + 8 * (uint64_t)nr_frames);
	put(stdout, number[2], 8);
	put(stdout, number[3], 4);
	put(stdout, number[3], 4);
	put(stdout, number[1], 8);
	put(stdout, number[4], 8);
	put(stdout, 0, 8);
	put_frames(number + 5, nr_frames);
	put(stdout, 12, 4);
	put(stdout, number[4], 8);
	put_zeros(stdout, 4);
	put(stdout, 100, 8);
	put(stdout, load | level_3_hit | modified_elsewhere, 8);
}

/* The kernel counts an earlier listener's trailer in the size too, and writes nothing there. */
static void put_trailers(uint64_t time, uint64_t stale)
{
	put_trailer(0, time);
	if (stale)
		put_trailer(0, stale);
}

static uint64_t trailers_size(uint64_t stale)
{
	const uint64_t size = is_rich ? 24 : 16;

	return stale ? 2 * size : size;
}

static void put_line(char *line, FILE *ids)
{
	const char *word[WORDS_MAX] = { strtok(line, " \n") };
	uint64_t number[WORDS_MAX] = { 0 };
	int count = 1;

	for (; count < WORDS_MAX && (word[count] = strtok(NULL, " \n")); count++)
		number[count] = strtoull(word[count], NULL, 0);
	if (word[4] && strcmp(word[0], "event") == 0) {
		put_event(number, count - 5);
	} else if (word[3] && strcmp(word[0], "deferred") == 0) {
		put_header(stdout, 22, 2, 48 + 8 * (uint64_t)(count - 4));
		put(stdout, number[3], 8);
		put_frames(number + 4, count - 4);
		put_trailer(number[2], number[1]);
	} else if (word[4] && strcmp(word[0], "ksymbol") == 0) {
		put_header(stdout, 17, 0, 40 + trailers_size(number[5]));
		put(stdout, number[2], 8);
		put(stdout, number[3], 4);
		put(stdout, 2, 2);
		put(stdout, number[4], 2);
		fputs("reported", stdout);
		put_zeros(stdout, 8);
		put_trailers(number[1], number[5]);
	} else if (word[1] && strcmp(word[0], "bpf") == 0) {
		put_header(stdout, 18, 0, 24 + trailers_size(number[2]));
		put_zeros(stdout, 16);
		put_trailers(number[1], number[2]);
	} else if (word[1] && strcmp(word[0], "poke") == 0) {
		put_header(stdout, 20, 0, 32 + trailers_size(number[2]));
		put_zeros(stdout, 8);
		put(stdout, 5, 2);
		put(stdout, 5, 2);
		put_zeros(stdout, 12);
		put_trailers(number[1], number[2]);
	} else if (word[2] && (strcmp(word[0], "sample") == 0 || strcmp(word[0], "guest") == 0)) {
		for (uint64_t i = 0; i < (word[3] ? number[3] : 1); i++) {
			put_header(stdout, 9, word[0][0] == 'g' ? 4 : 1, 32);
			put(stdout, number[2], 8);
			put(stdout, 0, 8);
			put(stdout, number[1] + i, 8);
			if ((i + 1) % ROUND_SAMPLES == 0)
				put_header(stdout, 68, 0, 8);
		}
	} else if (word[4] && strcmp(word[0], "mmap") == 0) {
		put_header(stdout, 1, 1, 40 + 256 + trailers_size(0));
		put(stdout, UINT32_MAX, 4);
		put(stdout, 0, 4);
		for (int i = 1; i < 4; i++)
			put(stdout, number[i], 8);
		put_name(stdout, word[4]);
		put_trailer(0, 0);
	} else if (word[2] && strcmp(word[0], "id") == 0 && strlen(word[1]) == 40) {
		put_header(ids, 0, 1, 36 + 256);
		put(ids, UINT32_MAX, 4);
		for (const char *at = word[1]; *at; at += 2)
			put(ids, strtoul((char[]){ at[0], at[1], 0 }, NULL, 16), 1);
		put_zeros(ids, 4);
		put_name(ids, word[2]);
	} else if (word[1] && strcmp(word[0], "record") == 0) {
		put_header(stdout, number[1], 0, 24);
		put_zeros(stdout, 16);
	} else if (word[1] && strcmp(word[0], "release") == 0 && is_pipe) {
		put_header(stdout, 80, 0, 16 + 4 + 256 + 4);
		put(stdout, 4, 8);
		put(stdout, 256, 4);
		put_name(stdout, word[1]);
		put_zeros(stdout, 4);
	} else if (word[1] && strcmp(word[0], "release") == 0) {
		snprintf(release, sizeof(release), "%s", word[1]);
	} else {
		errx(2, "a bad line");
	}
}

/* The build-ids, the hostname and the release; and for perf c2c, one CPU and one node. */
static void put_features(uint64_t offset, const char *ids, size_t ids_size)
{
	const uint64_t sizes[] = { ids_size, 4 + 256, 4 + 256, 8, 24 + 4 + 256 };
	const uint64_t count = is_rich ? 5 : 3;

	offset += 16 * count;
	for (size_t i = 0; i < count; offset += sizes[i++]) {
		put(stdout, offset, 8);
		put(stdout, sizes[i], 8);
	}
	fwrite(ids, 1, ids_size, stdout);
	for (int i = 0; i < 2; i++) {
		put(stdout, 256, 4);
		put_name(stdout, i ? release : "made-up");
	}
	if (!is_rich)
		return;
	for (int i = 0; i < 3; i++)
		put(stdout, 1, 4);
	put_zeros(stdout, 20);
	put(stdout, 256, 4);
	put_name(stdout, "0");
}

int main(int argc, char **argv)
{
	const uint64_t data = 104 + ATTR_SIZE + 16;
	char line[1024], *table;
	size_t table_size;
	FILE *ids = open_memstream(&table, &table_size);
	uint64_t end;

	big = argc > 1 && strcmp(argv[1], "big") == 0;
	is_pipe = argc > 2 && strcmp(argv[2], "pipe") == 0;
	is_rich = argc > 2 && !is_pipe;
	put(stdout, 0x32454c4946524550, 8);
	put(stdout, is_pipe ? 16 : 104, 8);
	if (is_pipe)
		put_header(stdout, 64, 0, 8 + ATTR_SIZE);
	else
		put_zeros(stdout, 88);
	put_attr();
	put_zeros(stdout, is_pipe ? 0 : 16);
	while (fgets(line, sizeof(line), stdin))
		put_line(line, ids);
	fclose(ids);

	if (!is_pipe) {
		end = (uint64_t)ftello(stdout);
		put_features(end, table, table_size);

		const uint64_t header[] = {
			ATTR_SIZE + 16,		104, ATTR_SIZE + 16, data, end - data, 0, 0,
			is_rich ? 0x409c : 0x1c
		};

		fseeko(stdout, 16, SEEK_SET);
		for (size_t i = 0; i < sizeof(header) / 8; i++)
			put(stdout, header[i], 8);
	}
	free(table);
	return fflush(stdout) != 0;
}
