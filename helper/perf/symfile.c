// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the symbols of one region as a file for perf, and derives its build-id. */
#include "perf/symfile.h"
#include "elf/image.h"
#include "elf/kernel.h"
#include "lacking.h"

/* Starts every derived id. */
#define ID_PREFIX "kmpx"

/* A module's values are offsets, so that one file serves wherever it is loaded. */
static uint64_t base_of(const struct kmapx_region *region)
{
	return kmapx_owner_is_core(region->owner) ? 0 : region->start;
}

/* perf would stretch a symbol of size 0 over whatever follows it. */
static bool is_wanted(const struct kmapx_entry *symbol)
{
	return symbol->size && kmapx_entry_is_placed(symbol);
}

#ifdef KMAPX_LACKS_LIBMD
int kmapx_symfile_id(const struct kmapx_region *region, struct kmapx_build_id *id,
		     struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBMD);
}
#else
#include <sha1.h>

static void hash_entry(SHA1_CTX *hash, const char *name, uint64_t value, uint64_t size)
{
	uint8_t numbers[16];

	kmapx_store(numbers, value, 8, false);
	kmapx_store(numbers + 8, size, 8, false);
	SHA1Update(hash, numbers, sizeof(numbers));
	SHA1Update(hash, (const uint8_t *)name, strlen(name) + 1);
}

int kmapx_symfile_id(const struct kmapx_region *region, struct kmapx_build_id *id,
		     struct kmapx_error *error)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	/* Ids are in saved recordings, and were first made with these numbers for the kinds. */
	unsigned int kind = region->kind == KMAPX_TEXT ? 3 : 4U + region->kind - KMAPX_INIT_TEXT;
	const struct kmapx_entry *symbol;
	SHA1_CTX hash;

	SHA1Init(&hash);
	hash_entry(&hash, region->owner->name, region->start - base_of(region), region->size);
	hash_entry(&hash, kmapx_build_id_format(kmapx_build_id_of(region->owner)).text, kind, 0);
	kmapx_array_for_each(symbol, &symbols)
		if (is_wanted(symbol))
			hash_entry(&hash, kmapx_entry_name(region->owner, symbol),
				   symbol->address - base_of(region), symbol->size);
	SHA1Final(id->bytes, &hash);
	memcpy(id->bytes, ID_PREFIX, sizeof(ID_PREFIX) - 1);
	id->size = SHA1_DIGEST_LENGTH;
	return 0;
}
#endif

bool kmapx_symfile_is_derived(const struct kmapx_build_id *id)
{
	return id->size == KMAPX_BUILD_ID_MAX &&
	       memcmp(id->bytes, ID_PREFIX, sizeof(ID_PREFIX) - 1) == 0;
}

static void add_symbols(struct kmapx_image *image, const struct kmapx_symfile *file, uint32_t text)
{
	const struct kmapx_region *region = file->region;
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const struct kmapx_entry *symbol,
		*reference = kmapx_owner_is_core(region->owner) ?
				     kmapx_core_reference(region->owner->snapshot) :
				     NULL;

	kmapx_array_for_each(symbol, &symbols)
		if (is_wanted(symbol))
			kmapx_image_add_symbol(
				image, &(struct kmapx_image_symbol){
					       kmapx_entry_name(region->owner, symbol),
					       symbol->address - base_of(region), symbol->size,
					       text, kmapx_entry_elf_info(symbol) });
	if (reference)
		kmapx_image_add_symbol(image, &(struct kmapx_image_symbol){
						      kmapx_entry_name(region->owner, reference),
						      reference->address, 0, KMAPX_IMAGE_ABSOLUTE,
						      GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE) });
	/* Trampolines and thunks have no symbols, and take the region's name. */
	if (!symbols.count && region->kind >= KMAPX_TRAMPOLINES)
		kmapx_image_add_symbol(image, &(struct kmapx_image_symbol){
						      kmapx_region_kind(region), 0, region->size,
						      text, GELF_ST_INFO(STB_LOCAL, STT_FUNC) });
}

int kmapx_symfile_write(const struct kmapx_symfile *file, const uint8_t *code, int fd,
			struct kmapx_error *error)
{
	const struct kmapx_region *region = file->region;
	struct kmapx_image_section text = {
		.type = code ? SHT_PROGBITS : SHT_NOBITS,
		.flags = SHF_ALLOC | SHF_EXECINSTR,
		.address = region->start - base_of(region),
		.size = region->size,
		.borrowed = (uint8_t *)code,
	};
	struct kmapx_image image;
	int err;

	kmapx_image_init(&image, file->kernel,
			 kmapx_owner_is_core(region->owner) ? ET_EXEC : ET_REL);
	/*
	 * perf gets a module's second mapping wrong unless .text is at file
	 * offset 0, where no code can be. So it must take names from the file
	 * without code. It looks for ".symtab" by name, and objdump by type.
	 */
	if (code && !kmapx_owner_is_core(region->owner))
		image.symtab_name = ".symbols";
	add_symbols(&image, file, kmapx_image_add_section(&image, ".text", text));
	kmapx_image_add_build_id(&image, &file->id);
	err = kmapx_image_write(&image, fd, error);
	kmapx_image_deinit(&image);
	return err;
}
