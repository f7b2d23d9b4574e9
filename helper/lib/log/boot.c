// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdarg.h>

#include "log/boot.h"

/* Garbled frames are rarer than this. Most other builds change more functions' sizes. */
#define FITS_PER_MISFIT 20
/* A single misfit counts only where there is next to nothing else. */
#define FITS_PER_LONE_MISFIT 2
/* How far a 32-bit kernel can move, either way. */
#define MOVE_MAX_32 ((uint64_t)512 << 20)

struct learner {
	struct kmapx_boot *boot;
	const struct kmapx_indexes *indexes;
	const struct kmapx_map *map;
	size_t line;
	bool failed;
};

int kmapx_indexes_init(struct kmapx_indexes *indexes, const struct kmapx_map *map)
{
	*indexes = (struct kmapx_indexes){ .map = map,
					   .core_has_moved = kmapx_kaslr_has_moved(map) };
	return kmapx_places_init(&indexes->places, map) ? -ENOMEM :
							  kmapx_names_init(&indexes->names, map);
}

void kmapx_indexes_deinit(struct kmapx_indexes *indexes)
{
	kmapx_names_deinit(&indexes->names);
	kmapx_places_deinit(&indexes->places);
}

static void __attribute__((format(printf, 3, 4))) find(struct learner *l,
						       struct kmapx_finding *finding,
						       const char *format, ...)
{
	va_list args;

	if (finding->text)
		return;
	finding->line = l->line;
	va_start(args, format);
	if (vasprintf(&finding->text, format, args) < 0) {
		finding->text = NULL;
		l->failed = true;
	}
	va_end(args);
}

static struct kmapx_build_evidence *module_evidence(const struct kmapx_boot *boot,
						    const struct kmapx_owner *module)
{
	struct kmapx_build_evidence *evidence;

	kmapx_array_for_each(evidence, &boot->modules)
		if (evidence->owner == module)
			return evidence;
	return NULL;
}

static struct kmapx_build_evidence *evidence_for(struct learner *l, const struct kmapx_owner *owner)
{
	const struct kmapx_build_evidence fresh = { .owner = owner };

	if (owner->index && !module_evidence(l->boot, owner))
		l->failed |= kmapx_array_push(&l->boot->modules, fresh) != 0;
	return owner->index && !l->failed ? module_evidence(l->boot, owner) : &l->boot->core;
}

struct kmapx_placement *kmapx_boot_placement(const struct kmapx_boot *boot,
					     const struct kmapx_region *region)
{
	struct kmapx_placement *placement;

	kmapx_array_for_each(placement, &boot->placements)
		if (placement->region == region)
			return placement;
	return NULL;
}

const struct kmapx_finding *kmapx_boot_contradiction(const struct kmapx_boot *boot,
						     const struct kmapx_owner *owner)
{
	const struct kmapx_build_evidence *of = owner->index ? module_evidence(boot, owner) :
							       &boot->core;

	if (!of)
		return NULL;
	if (of->contradiction.text)
		return &of->contradiction;
	if (of->nr_misfits && !of->has_same_id &&
	    of->nr_fits <=
		    (of->nr_misfits > 1 ? FITS_PER_MISFIT * of->nr_misfits : FITS_PER_LONE_MISFIT))
		return &of->misfit;
	return !owner->index && boot->stranger.text && boot->offset_source == KMAPX_OFFSET_NONE ?
		       &boot->stranger :
		       NULL;
}

const struct kmapx_symbol *kmapx_mention_next(const struct kmapx_mention *mention,
					      const struct kmapx_frame *frame,
					      const struct kmapx_indexes *indexes,
					      const struct kmapx_symbol *after)
{
	/* Prose and source code have sums too, such as "jiffies+100". */
	while ((after = kmapx_frame_next(frame, &indexes->names, after)))
		if ((after->owner || !mention->is_in_module) &&
		    (!frame->is_decimal || (after->kind != KMAPX_OBJECT &&
					    (kmapx_frame_is_within(frame, after) || !after->size))))
			break;
	return after;
}

const struct kmapx_symbol *kmapx_mention_next_named(const struct kmapx_mention *mention,
						    const struct kmapx_indexes *indexes,
						    const struct kmapx_symbol *after)
{
	char name[KMAPX_FRAME_NAME_MAX];

	if (!mention->name)
		return NULL;
	snprintf(name, sizeof(name), "%.*s", (int)kmapx_name_length(mention->name), mention->name);
	do
		after = kmapx_names_next(&indexes->names, name, after);
	while (after && after->kind != KMAPX_FUNC);
	return after;
}

/* x86-64 and RISC-V stay in the top 4 GiB, and no kernel leaves its half of memory. */
bool kmapx_symbol_could_be_at(const struct kmapx_map *map, const struct kmapx_symbol *symbol,
			      uint64_t address)
{
	if (map->kernel.bits == 32)
		return address - symbol->address + MOVE_MAX_32 <= 2 * MOVE_MAX_32;
	return symbol->address >> 32 == UINT32_MAX ? address >> 32 == UINT32_MAX :
						     address >> 63 == symbol->address >> 63;
}

static void learn_offset(struct learner *l, uint64_t offset, enum kmapx_offset_source source)
{
	struct kmapx_boot *boot = l->boot;
	bool is_inherited = boot->offset_source == KMAPX_OFFSET_LIKELY &&
			    boot->offset_line < boot->first_line;

	if (source > boot->offset_source || is_inherited) {
		boot->offset = offset;
		boot->offset_source = source;
		boot->offset_line = l->line;
	} else if (source == KMAPX_OFFSET_STATED && offset != boot->offset) {
		bool is_given = boot->offset_source == KMAPX_OFFSET_GIVEN;

		find(l, &boot->core.contradiction,
		     "this line puts the kernel at offset %s, and %s at %s",
		     kmapx_kaslr_format(offset).text, is_given ? "you put it" : "an earlier one",
		     kmapx_kaslr_format(boot->offset).text);
	}
}

/* Some kernels print a hash there, which is not a whole number of pages away. */
static void learn_text_address(struct learner *l, uint64_t address)
{
	const struct kmapx_symbol *text = kmapx_map_core_symbol(l->map, "_text");

	if (text && kmapx_symbol_could_be_at(l->map, text, address) &&
	    !((address - text->address) & KMAPX_PAGE_BITS_MASK))
		learn_offset(l, address - text->address, KMAPX_OFFSET_STATED);
	else
		learn_offset(l, 0, KMAPX_OFFSET_UNKNOWN);
}

static void learn_placement(struct learner *l, const struct kmapx_symbol *symbol, uint64_t offset)
{
	const struct kmapx_placement fresh = { kmapx_map_region_of(l->map, symbol), offset, false };
	struct kmapx_placement *known = kmapx_boot_placement(l->boot, fresh.region);

	/* Init code has an allocation of its own, which says nothing of the rest. */
	if (!fresh.region || !kmapx_symbol_is_placed(symbol))
		return;
	l->boot->modules_have_moved |= offset != 0;
	if (known)
		known->is_ambiguous |= known->offset != offset;
	else
		l->failed |= kmapx_array_push(&l->boot->placements, fresh) != 0;
}

/* The map has code at an address that the text gives another name. */
static bool learn_stranger(struct learner *l, uint64_t address, const char *name)
{
	const struct kmapx_symbol *there =
		kmapx_places_find(&l->indexes->places, address - l->boot->offset).symbol;

	if (!there || !kmapx_symbol_is_code(there))
		return false;
	if (there->owner)
		l->boot->modules_have_moved = true;
	else
		find(l, &l->boot->stranger,
		     "0x%" PRIx64 " belongs to %.*s in the text, and to %s in the table", address,
		     (int)kmapx_name_length(name), name, there->name);
	return true;
}

/* A frame, and its address in the text's boot. */
static void learn_pair(struct learner *l, const struct kmapx_mention *mention,
		       const struct kmapx_frame *frame)
{
	const struct kmapx_symbol *symbol = NULL, *possible = NULL, *aligned = NULL;
	uint64_t start = mention->address - frame->offset;
	size_t nr_aligned = 0;

	while ((symbol = kmapx_mention_next(mention, frame, l->indexes, symbol))) {
		if (!kmapx_symbol_could_be_at(l->map, symbol, mention->address))
			return;
		possible = symbol;
		if (((start - symbol->address) & KMAPX_PAGE_BITS_MASK) == 0 &&
		    (!aligned || aligned->address != symbol->address)) {
			aligned = symbol;
			nr_aligned++;
		}
	}
	if (nr_aligned == 1 && aligned->owner) {
		learn_placement(l, aligned, start - aligned->address);
	} else if (nr_aligned == 1) {
		l->boot->core.nr_fits++;
		learn_offset(l, start - aligned->address, KMAPX_OFFSET_STATED);
	} else if (!nr_aligned && !mention->is_from_debugger) {
		/* Otherwise the number may be where the frame was stored, or a hash. */
		bool is_code = learn_stranger(l, mention->address, frame->name) ||
			       (mention->is_bracketed && mention->address >> 63);

		if (possible && is_code && (frame->gap || !possible->owner))
			find(l,
			     &evidence_for(l, kmapx_symbol_owner(l->map, possible))->contradiction,
			     "%s starts at 0x%" PRIx64 " in the text and at 0x%" PRIx64
			     " in the table, which no move by whole pages explains",
			     frame->name, start, possible->address);
	}
}

/* A name with no offset fixes the address to within one function, which is less than one step. */
static void learn_name(struct learner *l, const struct kmapx_mention *mention)
{
	const struct kmapx_symbol *symbol = NULL;
	bool is_known = false;

	while ((symbol = kmapx_mention_next_named(mention, l->indexes, symbol))) {
		uint64_t distance = mention->address - symbol->address;
		uint64_t inside = symbol->address >> 63 ? distance % KMAPX_KASLR_STEP : distance;

		if (!kmapx_symbol_could_be_at(l->map, symbol, mention->address))
			return;
		is_known = true;
		if (symbol->owner ? distance > symbol->size : inside > symbol->size)
			continue;
		if (!symbol->owner)
			learn_offset(l, distance - inside, KMAPX_OFFSET_LIKELY);
		return;
	}
	/* A plain word may be English, such as "panic". */
	if (is_known && !mention->is_from_debugger &&
	    memchr(mention->name, '_', kmapx_name_length(mention->name)))
		learn_stranger(l, mention->address, mention->name);
}

static void learn_build_id(struct learner *l, const struct kmapx_owner *owner,
			   const struct kmapx_build_id *text, const struct kmapx_build_id *map)
{
	static const uint8_t zeros[KMAPX_BUILD_ID_MAX];

	/* The kernel pads a short id with zeros, and prints zeros if it has none. */
	if (!text->size || !map->size || memcmp(text->bytes, zeros, sizeof(zeros)) == 0)
		return;
	if (memcmp(text->bytes, map->bytes, map->size) == 0)
		evidence_for(l, owner)->has_same_id = true;
	else
		find(l, &evidence_for(l, owner)->contradiction,
		     "the build-id is %s in the text, and %s in the table",
		     kmapx_build_id_format(text).text, kmapx_build_id_format(map).text);
}

static void learn_size(struct learner *l, const struct kmapx_frame *frame)
{
	const struct kmapx_symbol *fit = kmapx_frame_next(frame, &l->indexes->names, NULL),
				  *symbol = fit ? fit :
						  kmapx_frame_misfit(frame, &l->indexes->names);
	struct kmapx_build_evidence *evidence;

	if (!symbol)
		return;
	evidence = evidence_for(l, kmapx_symbol_owner(l->map, symbol));
	if (fit) {
		evidence->nr_fits++;
		/* A module's build goes with its kernel's. */
		l->boot->core.nr_fits += symbol->owner != 0;
		return;
	}
	evidence->nr_misfits++;
	find(l, &evidence->misfit,
	     "%s has 0x%" PRIx64 " bytes in the text, and 0x%" PRIx64 " in the table", frame->name,
	     frame->gap, symbol->size);
}

static void learn_frame(struct learner *l, const struct kmapx_mention *mention)
{
	const struct kmapx_owner *module;
	struct kmapx_frame frame;

	kmapx_mention_frame(mention, &frame);
	module = frame.build_id.size ? kmapx_map_module(l->map, frame.module) : NULL;
	if (module)
		learn_build_id(l, module, &frame.build_id, &module->build_id);
	if (frame.gap && !mention->is_in_module)
		learn_size(l, &frame);
	if (mention->address)
		learn_pair(l, mention, &frame);
	l->boot->has_begun |= frame.gap || mention->address;
}

int kmapx_boot_learn(struct kmapx_boot *boot, const struct kmapx_indexes *indexes,
		     const struct kmapx_log_line *line)
{
	struct learner l = { boot, indexes, indexes->map, line->number, false };
	const struct kmapx_kernel *kernel = &l.map->kernel;
	const struct kmapx_mention *mention;
	uint64_t offset;

	boot->has_begun |= line->release[0] || line->has_kaslr;
	if (line->release[0] && kernel->release && strcmp(line->release, kernel->release) != 0)
		find(&l, &boot->core.contradiction,
		     "the release is %s in the text, and %s in the table", line->release,
		     kernel->release);
	learn_build_id(&l, l.map->owners.at[0], &line->build_id, &kernel->build_id);
	if (line->has_kaslr && boot->offset_source != KMAPX_OFFSET_GIVEN) {
		bool is_known = kmapx_kaslr_offset(l.map, line->kaslr, &offset);

		learn_offset(&l, offset, is_known ? KMAPX_OFFSET_STATED : KMAPX_OFFSET_UNKNOWN);
	}
	if (line->text_address)
		learn_text_address(&l, line->text_address);
	kmapx_array_for_each(mention, &line->mentions)
		(mention->frame ? learn_frame : learn_name)(&l, mention);
	return l.failed ? -ENOMEM : 0;
}

static void evidence_deinit(struct kmapx_build_evidence *evidence)
{
	free(evidence->contradiction.text);
	free(evidence->misfit.text);
}

void kmapx_boot_deinit(struct kmapx_boot *boot)
{
	for (size_t i = 0; i < boot->modules.count; i++)
		evidence_deinit(&boot->modules.at[i]);
	evidence_deinit(&boot->core);
	free(boot->stranger.text);
	free(boot->modules.at);
	free(boot->placements.at);
}
