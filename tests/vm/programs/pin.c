// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pin FILE: copies a recording of "perf record -a -g" to standard output, with one sample for each
 * address on standard input in place of its own samples. Its callers are the two addresses before.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR_FRAMES 3

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[4];
};

/* The fields that come before a sample's call chain. Each is one word. */
static const uint64_t LEADING_FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				       PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
				       PERF_SAMPLE_PERIOD;

/* Writes a sample for each address, with the task, time, CPU and period of @model. */
static void write_samples(FILE *out, const struct perf_event_header *model, uint64_t sample_type)
{
	size_t nr_fields = (size_t)__builtin_popcountll(sample_type & LEADING_FIELDS);
	/* On arm64 perf asks for user registers too. A last word of 0 stands for none. */
	size_t nr_chain_words = 2 + NR_FRAMES + (sample_type & PERF_SAMPLE_REGS_USER ? 1 : 0);
	uint64_t fields[8], chain[3 + NR_FRAMES] = { 1 + NR_FRAMES, PERF_CONTEXT_KERNEL };
	struct perf_event_header header = {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_KERNEL,
		.size = (uint16_t)(sizeof(header) +
				   (nr_fields + nr_chain_words) * sizeof(uint64_t)),
	};
	uint64_t *frames = chain + 2;
	char line[64];

	if ((sample_type & ~LEADING_FIELDS & ~(uint64_t)PERF_SAMPLE_REGS_USER) !=
	    PERF_SAMPLE_CALLCHAIN)
		errx(1, "cannot write samples of type %#" PRIx64, sample_type);
	memcpy(fields, model + 1, nr_fields * sizeof(*fields));
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t address = strtoull(line, NULL, 16);

		for (int i = NR_FRAMES - 1; i > 0; i--)
			frames[i] = frames[i - 1] ? frames[i - 1] : address;
		frames[0] = address;
		fields[sample_type & PERF_SAMPLE_IDENTIFIER ? 1 : 0] = address;
		fwrite(&header, sizeof(header), 1, out);
		fwrite(fields, sizeof(*fields), nr_fields, out);
		fwrite(chain, sizeof(*chain), nr_chain_words, out);
	}
}

/* Returns the new records, which the caller frees. The samples stand where the first one was. */
static char *pinned_records(const char *file, size_t *size)
{
	const struct file_header *header = (const void *)file;
	const struct perf_event_attr *attr = (const void *)(file + header->attrs.offset);
	const struct perf_event_header *record;
	char *records = NULL;
	FILE *out = open_memstream(&records, size);
	size_t nr_samples = 0;

	if (!out)
		err(1, "open_memstream");
	for (uint64_t at = 0; at < header->data.size; at += record->size) {
		record = (const void *)(file + header->data.offset + at);
		if (record->type != PERF_RECORD_SAMPLE)
			fwrite(record, record->size, 1, out);
		else if (nr_samples++ == 0)
			write_samples(out, record, attr->sample_type);
	}
	if (fclose(out) || !nr_samples)
		errx(1, "the recording has no sample");
	return records;
}

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	size_t file_size, new_size, old_end, nr_features = 0;
	struct file_header *header;
	struct section *features;
	char *file, *records;

	if (fd < 0)
		errx(2, "usage: pin FILE <ADDRESSES");
	file_size = (size_t)lseek(fd, 0, SEEK_END);
	file = mmap(NULL, file_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED)
		err(1, "%s", argv[1]);
	header = (void *)file;
	records = pinned_records(file, &new_size);

	/* The table of the header's features follows the records, and points past them. */
	old_end = header->data.offset + header->data.size;
	features = (void *)(file + old_end);
	for (int i = 0; i < 4; i++)
		nr_features += (size_t)__builtin_popcountll(header->features[i]);
	for (size_t i = 0; i < nr_features; i++)
		features[i].offset += new_size - header->data.size;
	header->data.size = new_size;

	fwrite(file, header->data.offset, 1, stdout);
	fwrite(records, new_size, 1, stdout);
	fwrite(file + old_end, file_size - old_end, 1, stdout);
	free(records);
	return fflush(stdout) != 0;
}
