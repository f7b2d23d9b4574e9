// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fakeperf little|big [pipe]: makes a perf.data on standard output, which must
 * be a file, from lines on standard input. It shares no code with kmapx.
 *
 *	sample TIME IP [COUNT]		one a nanosecond, from TIME on
 *	mmap START SIZE PGOFF NAME	a kernel record
 *	id HEX NAME			in the build-id table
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

static bool big, is_pipe;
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

static void put_attr(void)
{
	put(stdout, 1, 4); /* a software event: the CPU clock */
	put(stdout, ATTR_SIZE, 4);
	put(stdout, 0, 8);
	put(stdout, 1, 8);
	put(stdout, 7, 8); /* IP, TID and TIME */
	put(stdout, 0, 8);
	put(stdout, 1ULL << (big ? 63 - 18 : 18), 8); /* sample_id_all */
	put_zeros(stdout, ATTR_SIZE - 48);
}

static void put_line(char *line, FILE *ids)
{
	const char *word[5] = { strtok(line, " \n") };
	uint64_t number[5] = { 0 };

	for (int i = 1; i < 5 && (word[i] = strtok(NULL, " \n")); i++)
		number[i] = strtoull(word[i], NULL, 0);
	if (word[2] && strcmp(word[0], "sample") == 0) {
		for (uint64_t i = 0; i < (word[3] ? number[3] : 1); i++) {
			put_header(stdout, 9, 1, 32);
			put(stdout, number[2], 8);
			put(stdout, 0, 8);
			put(stdout, number[1] + i, 8);
			if ((i + 1) % ROUND_SAMPLES == 0)
				put_header(stdout, 68, 0, 8);
		}
	} else if (word[4] && strcmp(word[0], "mmap") == 0) {
		put_header(stdout, 1, 1, 40 + 256 + 16);
		put(stdout, UINT32_MAX, 4);
		put(stdout, 0, 4);
		for (int i = 1; i < 4; i++)
			put(stdout, number[i], 8);
		put_name(stdout, word[4]);
		put_zeros(stdout, 16);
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

int main(int argc, char **argv)
{
	const uint64_t data = 104 + ATTR_SIZE + 16;
	char line[1024], *table;
	size_t table_size;
	FILE *ids = open_memstream(&table, &table_size);
	uint64_t end;

	big = argc > 1 && strcmp(argv[1], "big") == 0;
	is_pipe = argc > 2;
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
		/* Three features: the build-ids, the hostname and the release. */
		end = (uint64_t)ftello(stdout);
		put(stdout, end + 48, 8);
		put(stdout, table_size, 8);
		for (uint64_t i = 0; i < 2; i++) {
			put(stdout, end + 48 + table_size + i * (4 + 256), 8);
			put(stdout, 4 + 256, 8);
		}
		fwrite(table, 1, table_size, stdout);
		for (int i = 0; i < 2; i++) {
			put(stdout, 256, 4);
			put_name(stdout, i ? release : "made-up");
		}

		const uint64_t header[] = {
			ATTR_SIZE + 16, 104, ATTR_SIZE + 16, data, end - data, 0, 0, 0x1c
		};

		fseeko(stdout, 16, SEEK_SET);
		for (size_t i = 0; i < sizeof(header) / 8; i++)
			put(stdout, header[i], 8);
	}
	free(table);
	return fflush(stdout) != 0;
}
