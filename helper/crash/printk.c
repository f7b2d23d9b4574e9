// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a dumped kernel's log, from the ring buffer that Linux has had since 5.10. VMCOREINFO has
 * its layout, so this needs neither symbols nor types.
 *
 * One ring has a descriptor for each record, by the record's id. That leads to a block in the other
 * ring, which has the id again and then the text.
 */
#include <inttypes.h>

#include "crash/dump.h"
#include "format/escape.h"
#include "model/history.h"
#include "model/machine.h"

#define WORD_SIZE 8
/* A descriptor's state is the top two bits of a word, and its id the rest. */
#define STATE_SHIFT 62
#define ID_MASK (((uint64_t)1 << STATE_SHIFT) - 1)
#define STATE_COMMITTED 1
#define STATE_FINALIZED 2
/* log_buf_len can't be more than 2 GiB, which gives this many bits of descriptors. */
#define SIZE_BITS_MAX 31
#define COUNT_BITS_MAX 26
/* The kernel cuts a record's text well before this. */
#define TEXT_SIZE_MAX 4096
/* Reading stops after this many descriptors that are missing, or have another record's id. */
#define BAD_DESCRIPTORS_MAX 65536

struct ring {
	const struct kmapx_target *dump;
	struct kmapx_kernel kernel;
	/* The first error, after which reads give 0. */
	int err;
	struct kmapx_error *error;

	uint64_t descriptors, infos, data;
	unsigned int count_bits, size_bits;
	uint64_t first_id, last_id;
	uint64_t nr_bad_descriptors;
	/* The sizes of a struct prb_desc and a struct printk_info, and offsets in them. */
	uint64_t descriptor_size, state, begin, next;
	uint64_t info_size, time, text_length;
};

static uint64_t look_up(struct ring *ring, const char *key)
{
	char *value = NULL;

	if (!ring->err)
		ring->err = kmapx_target_info(ring->dump, key, &value, ring->error);
	if (!ring->err && !value)
		ring->err = kmapx_fail(ring->error, ENOTSUP,
				       "its VMCOREINFO lacks %s, which Linux has had since 5.10",
				       key);
	free(value);
	return kmapx_target_number(ring->dump, key);
}

static uint64_t read_number(struct ring *ring, uint64_t address, size_t size)
{
	uint64_t value = 0;

	if (!ring->err)
		ring->err = kmapx_target_read_number(ring->dump, &ring->kernel, address, size,
						     &value, ring->error);
	return value;
}

/* Reads the member that VMCOREINFO has under @key, of the struct at @address. */
static uint64_t read_member(struct ring *ring, uint64_t address, const char *key, size_t size)
{
	return read_number(ring, address + look_up(ring, key), size);
}

static void read_layout(struct ring *ring)
{
	uint64_t places = look_up(ring, "OFFSET(prb_desc.text_blk_lpos)");

	ring->descriptor_size = look_up(ring, "SIZE(prb_desc)");
	ring->state = look_up(ring, "OFFSET(prb_desc.state_var)");
	ring->begin = places + look_up(ring, "OFFSET(prb_data_blk_lpos.begin)");
	ring->next = places + look_up(ring, "OFFSET(prb_data_blk_lpos.next)");
	ring->info_size = look_up(ring, "SIZE(printk_info)");
	ring->time = look_up(ring, "OFFSET(printk_info.ts_nsec)");
	ring->text_length = look_up(ring, "OFFSET(printk_info.text_len)");
}

static int open_ring(struct ring *ring, const struct kmapx_target *dump, struct kmapx_error *error)
{
	uint64_t buffer, descriptors, data;

	*ring = (struct ring){ .dump = dump, .error = error };
	ring->kernel.big_endian = kmapx_machine_find(kmapx_dump_arch(dump))->big_endian;
	buffer = read_number(ring, look_up(ring, "SYMBOL(prb)"), WORD_SIZE);
	descriptors = buffer + look_up(ring, "OFFSET(printk_ringbuffer.desc_ring)");
	data = buffer + look_up(ring, "OFFSET(printk_ringbuffer.text_data_ring)");

	ring->count_bits = (unsigned int)read_member(ring, descriptors,
						     "OFFSET(prb_desc_ring.count_bits)", 4);
	ring->descriptors = read_member(ring, descriptors, "OFFSET(prb_desc_ring.descs)",
					WORD_SIZE);
	ring->infos = read_member(ring, descriptors, "OFFSET(prb_desc_ring.infos)", WORD_SIZE);
	ring->first_id = read_member(ring, descriptors, "OFFSET(prb_desc_ring.tail_id)", WORD_SIZE);
	ring->last_id = read_member(ring, descriptors, "OFFSET(prb_desc_ring.head_id)", WORD_SIZE);
	ring->size_bits = (unsigned int)read_member(ring, data, "OFFSET(prb_data_ring.size_bits)",
						    4);
	ring->data = read_member(ring, data, "OFFSET(prb_data_ring.data)", WORD_SIZE);
	read_layout(ring);
	if (ring->err)
		return ring->err;

	if (ring->count_bits > COUNT_BITS_MAX || ring->size_bits > SIZE_BITS_MAX ||
	    ((ring->last_id - ring->first_id) & ID_MASK) >> ring->count_bits)
		return kmapx_fail(error, EBADMSG, "its ring buffer is corrupt");
	return 0;
}

static uint64_t count_records(const struct ring *ring)
{
	return ((ring->last_id - ring->first_id) & ID_MASK) + 1;
}

struct record {
	uint64_t time_ns;
	char text[TEXT_SIZE_MAX + 1];
};

static void read_text(struct ring *ring, uint64_t descriptor, uint64_t length, char *text)
{
	uint64_t mask = ((uint64_t)1 << ring->size_bits) - 1;
	uint64_t begin = read_number(ring, descriptor + ring->begin, WORD_SIZE);
	uint64_t next = read_number(ring, descriptor + ring->next, WORD_SIZE);
	uint64_t size = next - begin;

	/* A block that doesn't fit at the ring's end lies at its start. */
	if ((begin & ~mask) != ((next - 1) & ~mask)) {
		size = next & mask;
		begin = 0;
	}
	/* An odd place stands for no block. */
	if (begin % 2 || next % 2 || size < WORD_SIZE)
		size = WORD_SIZE;
	length = kmapx_min(kmapx_min(length, size - WORD_SIZE), (uint64_t)TEXT_SIZE_MAX);
	if (!ring->err)
		ring->err = kmapx_target_read(ring->dump, ring->data + (begin & mask) + WORD_SIZE,
					      text, (size_t)length, ring->error);
	text[length] = '\0';
}

/* @index counts from the oldest. Returns false for a record that was being written, or is gone. */
static bool read_record(struct ring *ring, uint64_t index, struct record *record)
{
	uint64_t id = (ring->first_id + index) & ID_MASK;
	uint64_t slot = id & (((uint64_t)1 << ring->count_bits) - 1);
	uint64_t descriptor = ring->descriptors + slot * ring->descriptor_size;
	uint64_t info = ring->infos + slot * ring->info_size;
	uint64_t word = read_number(ring, descriptor + ring->state, WORD_SIZE);
	uint64_t state = word >> STATE_SHIFT;

	if (ring->err || (word & ID_MASK) != id) {
		/* A corrupt header can claim millions of records. */
		if (++ring->nr_bad_descriptors > BAD_DESCRIPTORS_MAX)
			ring->err = kmapx_fail(ring->error, EBADMSG,
					       "its ring buffer is corrupt, or largely missing");
		return false;
	}
	if (state != STATE_COMMITTED && state != STATE_FINALIZED)
		return false;
	record->time_ns = read_number(ring, info + ring->time, sizeof(uint64_t));
	read_text(ring, descriptor, read_number(ring, info + ring->text_length, sizeof(uint16_t)),
		  record->text);
	return !ring->err;
}

/* Each line gets the time, as dmesg gives it. Only a tab stays of what a terminal would act on. */
static void print_record(FILE *to, struct record *record)
{
	char *rest = record->text;

	while (rest) {
		char *line = strsep(&rest, "\n");

		fprintf(to, "[%5" PRIu64 ".%06" PRIu64 "] ", record->time_ns / KMAPX_SECOND_NS,
			record->time_ns % KMAPX_SECOND_NS / 1000);
		while (line) {
			kmapx_name_print(to, strsep(&line, "\t"), KMAPX_ESCAPE_UNPRINTABLE);
			fputc(line ? '\t' : '\n', to);
		}
	}
}

static int print_records(struct ring *ring, FILE *to, uint64_t *nr_missing)
{
	struct record record;

	for (uint64_t i = 0; i < count_records(ring); i++) {
		if (read_record(ring, i, &record))
			print_record(to, &record);
		if (ring->err && ring->err != -ENODATA)
			return ring->err;
		if (ring->err)
			++*nr_missing;
		ring->err = 0;
	}
	return 0;
}

int kmapx_dump_print_log(const struct kmapx_target *dump, FILE *to, uint64_t *nr_missing,
			 struct kmapx_error *error)
{
	struct ring ring;
	int err = open_ring(&ring, dump, error);

	*nr_missing = 0;
	if (!err)
		err = print_records(&ring, to, nr_missing);
	if (err)
		kmapx_error_prefix(error, "cannot read the log in %s", dump->name);
	return err;
}

uint64_t kmapx_dump_log_end(const struct kmapx_target *dump)
{
	struct kmapx_error ignored;
	struct record record;
	struct ring ring;

	if (open_ring(&ring, dump, &ignored))
		return 0;
	for (uint64_t i = count_records(&ring); i-- > 0 && !ring.err;)
		if (read_record(&ring, i, &record))
			return record.time_ns;
	return 0;
}
