// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Names addresses, from a saved file or, given "--live", from the running kernel.
 *
 *	cc -o lookup lookup.c $(pkg-config --cflags --libs libkmapx)
 *	./lookup saved.kmapx 0xffffffff81234567...
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kmapx.h>

#define EXIT_USAGE 2

/* Names and messages may hold any bytes, so a terminal gets only those that it can show. */
static void print_text(FILE *to, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at >= ' ' && *at <= '~')
			fputc(*at, to);
		else
			fprintf(to, "\\%03o", *at);
	}
}

/* Prints "ADDRESS NAME+OFFSET/SIZE OWNER BASIS". Returns whether a symbol holds @address. */
static bool look_up(const struct kmapx_snapshot *snapshot, uint64_t address)
{
	struct kmapx_symbol symbol;

	printf("0x%" PRIx64 " ", address);
	if (!kmapx_lookup(snapshot, address, &symbol)) {
		puts("unknown");
		return false;
	}
	print_text(stdout, symbol.name);
	printf("+0x%" PRIx64 "/0x%" PRIx64 " ", address - symbol.address, symbol.size);
	print_text(stdout, kmapx_owner_name(symbol.owner));
	printf(" %s\n", symbol.basis);
	return true;
}

int main(int argc, char **argv)
{
	/* This program asks only once, so it needn't hear of modules that come and go. */
	const struct kmapx_options options = { .size = sizeof(options), .flags = KMAPX_NO_WATCH };
	struct kmapx_snapshot *snapshot;
	struct kmapx_source *source;
	struct kmapx_error error;
	int status = EXIT_SUCCESS;
	/* NULL stands for the running kernel. */
	const char *path = NULL;

	if (argc < 3) {
		fputs("Usage: lookup FILE|--live ADDRESS...\n", stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--live") != 0)
		path = argv[1];
	if (kmapx_open(path, &options, &source, &error)) {
		print_text(stderr, error.message);
		fputc('\n', stderr);
		return EXIT_FAILURE;
	}

	snapshot = kmapx_latest(source);
	for (int i = 2; i < argc; i++) {
		char *end;
		uint64_t address = strtoull(argv[i], &end, 16);

		if (end == argv[i] || *end) {
			fprintf(stderr, "argument %d is not a hex address\n", i);
			status = EXIT_FAILURE;
		} else if (!look_up(snapshot, address)) {
			status = EXIT_FAILURE;
		}
	}
	kmapx_snapshot_unref(snapshot);
	kmapx_close(source);
	return status;
}
