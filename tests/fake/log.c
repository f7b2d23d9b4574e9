// SPDX-License-Identifier: GPL-2.0-or-later
/* printk's ring buffer, with three records. The text of the last has a page to itself. */
#include <inttypes.h>

#include "fake.h"

#define COUNT_BITS 2
#define SIZE_BITS 13
/* The ids wrap around the ring of descriptors. */
#define FIRST_ID 7
#define FINALIZED ((uint64_t)2 << 62)
/* In PAGE_DATA, after the pointer to the struct printk_ringbuffer. */
#define RING (PRB + 0x10)
#define DESCRIPTORS (PRB + 0x80)
#define INFOS (PRB + 0x100)

static void put_record(uint64_t id, uint64_t time_ns, uint64_t begin, const char *text)
{
	uint64_t slot = id % (1 << COUNT_BITS);
	uint64_t descriptor = page_address(PAGE_DATA) + DESCRIPTORS + slot * size_of("prb_desc");
	uint64_t info = page_address(PAGE_DATA) + INFOS + slot * size_of("printk_info");
	uint64_t places = descriptor + offset_of("prb_desc.text_blk_lpos");
	uint64_t block = page_address(PAGE_LOG) + begin;

	set(descriptor, "prb_desc.state_var", FINALIZED | id);
	set(places, "prb_data_blk_lpos.begin", begin);
	set(places, "prb_data_blk_lpos.next",
	    kmapx_align(begin + WORD_SIZE + strlen(text), WORD_SIZE));
	set(info, "printk_info.ts_nsec", time_ns);
	set(info, "printk_info.text_len", strlen(text));
	put_number(block, id, WORD_SIZE);
	put_bytes(block + WORD_SIZE, text, strlen(text));
}

static void describe_ring(FILE *info)
{
	static const char *const paths[] = {
		"printk_ringbuffer.desc_ring", "printk_ringbuffer.text_data_ring",
		"prb_desc_ring.count_bits",    "prb_desc_ring.descs",
		"prb_desc_ring.infos",	       "prb_desc_ring.head_id",
		"prb_desc_ring.tail_id",       "prb_desc.state_var",
		"prb_desc.text_blk_lpos",      "prb_data_blk_lpos.begin",
		"prb_data_blk_lpos.next",      "printk_info.ts_nsec",
		"printk_info.text_len",	       "prb_data_ring.size_bits",
		"prb_data_ring.data",
	};

	fprintf(info, "SYMBOL(prb)=%" PRIx64 "\n", page_address(PAGE_DATA) + PRB);
	fprintf(info, "SIZE(prb_desc)=%" PRIu64 "\n", size_of("prb_desc"));
	fprintf(info, "SIZE(printk_info)=%" PRIu64 "\n", size_of("printk_info"));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		fprintf(info, "OFFSET(%s)=%" PRIu64 "\n", paths[i], offset_of(paths[i]));
}

void put_log(FILE *info)
{
	uint64_t data = page_address(PAGE_DATA);
	uint64_t descriptors = data + RING + offset_of("printk_ringbuffer.desc_ring");
	uint64_t texts = data + RING + offset_of("printk_ringbuffer.text_data_ring");
	char last[64];

	put_number(data + PRB, data + RING, WORD_SIZE);
	set(descriptors, "prb_desc_ring.count_bits", COUNT_BITS);
	set(descriptors, "prb_desc_ring.descs", data + DESCRIPTORS);
	set(descriptors, "prb_desc_ring.infos", data + INFOS);
	set(descriptors, "prb_desc_ring.tail_id", FIRST_ID);
	set(descriptors, "prb_desc_ring.head_id", FIRST_ID + 2);
	set(texts, "prb_data_ring.size_bits", SIZE_BITS);
	set(texts, "prb_data_ring.data", page_address(PAGE_LOG));

	snprintf(last, sizeof(last), "spilt at %016" PRIx64, page_address(PAGE_JUG) + 0x14);
	put_record(FIRST_ID, 0, 0, "Linux version " RELEASE " (me@here) (gcc) #1 SMP");
	put_record(FIRST_ID + 1, 1500000000, 0x100,
		   has_option("hostile") ? "two\033[2J\nlines" : "two\nlines");
	put_record(FIRST_ID + 2, 42000123000, PAGE_SIZE, last);
	describe_ring(info);
}
