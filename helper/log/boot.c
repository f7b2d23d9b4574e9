// SPDX-License-Identifier: GPL-2.0-or-later
/* Weighs each line's frames, addresses and ids against the snapshot. */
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
	const struct kmapx_snapshot *snap;
	size_t line;
	bool failed;
};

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
		if (evidence->owner == module ||
		    (evidence->owner->type == module->type &&
		     strcmp(evidence->owner->name, module->name) == 0 &&
		     !kmapx_build_ids_differ(&evidence->owner->build_id, &module->build_id)))
			return evidence;
	return NULL;
}

static struct kmapx_build_evidence *evidence_for(struct learner *l, const struct kmapx_owner *owner)
{
	const struct kmapx_build_evidence fresh = { .owner = owner };

	if (kmapx_owner_is_core(owner))
		return &l->boot->core;
	if (!module_evidence(l->boot, owner))
		l->failed |= kmapx_array_push(&l->boot->modules, fresh) != 0;
	return l->failed ? &l->boot->core : module_evidence(l->boot, owner);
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
	const struct kmapx_build_evidence *of = kmapx_owner_is_core(owner) ?
							&boot->core :
							module_evidence(boot, owner);

	if (!of)
		return NULL;
	if (of->contradiction.text)
		return &of->contradiction;
	if (of->nr_misfits && !of->has_same_id &&
	    of->nr_fits <=
		    (of->nr_misfits > 1 ? FITS_PER_MISFIT * of->nr_misfits : FITS_PER_LONE_MISFIT))
		return &of->misfit;
	return kmapx_owner_is_core(owner) && boot->stranger.text &&
			       boot->offset_source == KMAPX_OFFSET_NONE ?
		       &boot->stranger :
		       NULL;
}

bool kmapx_mention_next(const struct kmapx_mention *mention, const struct kmapx_oops_frame *frame,
			const struct kmapx_snapshot *snap, struct kmapx_symbol *symbol)
{
	/* Prose and source code have sums too, such as "jiffies+100". */
	while (kmapx_oops_frame_next(frame, snap, symbol))
		if ((!kmapx_owner_is_core(symbol->owner) || !mention->is_in_module) &&
		    (!frame->is_decimal ||
		     (symbol->entry->kind != KMAPX_OBJECT &&
		      (kmapx_oops_frame_is_within(frame, symbol) || !symbol->size))))
			return true;
	return false;
}

bool kmapx_mention_next_named(const struct kmapx_mention *mention,
			      const struct kmapx_snapshot *snap, struct kmapx_symbol *symbol)
{
	char name[KMAPX_FRAME_NAME_MAX];

	if (!mention->name)
		return false;
	snprintf(name, sizeof(name), "%.*s", (int)kmapx_name_length(mention->name), mention->name);
	while (kmapx_find_next(snap, name, symbol))
		if (symbol->entry->kind == KMAPX_FUNC)
			return true;
	return false;
}

/* x86-64 and RISC-V stay in the top 4 GiB, and no kernel leaves its half of memory. */
bool kmapx_entry_could_be_at(const struct kmapx_snapshot *snap, const struct kmapx_entry *symbol,
			     uint64_t address)
{
	if (snap->kernel.bits == 32)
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
	const struct kmapx_entry *text = kmapx_core_entry(l->snap, "_text");

	if (text && kmapx_entry_could_be_at(l->snap, text, address) &&
	    !((address - text->address) & KMAPX_PAGE_BITS_MASK))
		learn_offset(l, address - text->address, KMAPX_OFFSET_STATED);
	else
		learn_offset(l, 0, KMAPX_OFFSET_UNKNOWN);
}

static void learn_placement(struct learner *l, const struct kmapx_symbol *symbol, uint64_t offset)
{
	const struct kmapx_placement fresh = {
		kmapx_owner_region_at(symbol->owner, symbol->address), offset, false
	};
	struct kmapx_placement *known = kmapx_boot_placement(l->boot, fresh.region);

	/* Init code has an allocation of its own, which says nothing of the rest. */
	if (!fresh.region || !kmapx_entry_is_placed(symbol->entry))
		return;
	l->boot->modules_have_moved |= offset != 0;
	if (known)
		known->is_ambiguous |= known->offset != offset;
	else
		l->failed |= kmapx_array_push(&l->boot->placements, fresh) != 0;
}

/* The snapshot has code at an address that the text gives another name. */
static bool learn_stranger(struct learner *l, uint64_t address, const char *name)
{
	struct kmapx_symbol there;

	if (!kmapx_lookup(l->snap, address - l->boot->offset, &there) ||
	    !kmapx_entry_is_code(there.entry))
		return false;
	if (!kmapx_owner_is_core(there.owner))
		l->boot->modules_have_moved = true;
	else
		find(l, &l->boot->stranger,
		     "0x%" PRIx64 " belongs to %.*s in the text, and to %s in the table", address,
		     (int)kmapx_name_length(name), name, there.name);
	return true;
}

/* A frame, and its address in the text's boot. */
static void learn_pair(struct learner *l, const struct kmapx_mention *mention,
		       const struct kmapx_oops_frame *frame)
{
	struct kmapx_symbol symbol = { 0 }, possible = { 0 }, aligned = { 0 };
	uint64_t start = mention->address - frame->offset;
	size_t nr_aligned = 0;

	while (kmapx_mention_next(mention, frame, l->snap, &symbol)) {
		if (!kmapx_entry_could_be_at(l->snap, symbol.entry, mention->address))
			return;
		possible = symbol;
		if (((start - symbol.address) & KMAPX_PAGE_BITS_MASK) == 0 &&
		    (!nr_aligned || aligned.address != symbol.address)) {
			aligned = symbol;
			nr_aligned++;
		}
	}
	if (nr_aligned == 1 && !kmapx_owner_is_core(aligned.owner)) {
		learn_placement(l, &aligned, start - aligned.address);
	} else if (nr_aligned == 1) {
		l->boot->core.nr_fits++;
		learn_offset(l, start - aligned.address, KMAPX_OFFSET_STATED);
	} else if (!nr_aligned && !mention->is_from_debugger) {
		/* Otherwise the number may be where the frame was stored, or a hash. */
		bool is_code = learn_stranger(l, mention->address, frame->name) ||
			       (mention->is_bracketed && mention->address >> 63);

		if (possible.name && is_code && (frame->gap || kmapx_owner_is_core(possible.owner)))
			find(l, &evidence_for(l, possible.owner)->contradiction,
			     "%s starts at 0x%" PRIx64 " in the text and at 0x%" PRIx64
			     " in the table, which no move by whole pages explains",
			     frame->name, start, possible.address);
	}
}

/* A name with no offset fixes the address to within one function, which is less than one step. */
static void learn_name(struct learner *l, const struct kmapx_mention *mention)
{
	struct kmapx_symbol symbol = { 0 };
	bool is_known = false;

	while (kmapx_mention_next_named(mention, l->snap, &symbol)) {
		uint64_t distance = mention->address - symbol.address;
		uint64_t inside = symbol.address >> 63 ? distance % KMAPX_KASLR_STEP : distance;

		if (!kmapx_entry_could_be_at(l->snap, symbol.entry, mention->address))
			return;
		is_known = true;
		if ((kmapx_owner_is_core(symbol.owner) ? inside : distance) > symbol.size)
			continue;
		if (kmapx_owner_is_core(symbol.owner))
			learn_offset(l, distance - inside, KMAPX_OFFSET_LIKELY);
		return;
	}
	/* A plain word may be English, such as "panic". */
	if (is_known && !mention->is_from_debugger &&
	    memchr(mention->name, '_', kmapx_name_length(mention->name)))
		learn_stranger(l, mention->address, mention->name);
}

static void learn_build_id(struct learner *l, const struct kmapx_owner *owner,
			   const struct kmapx_build_id *text, const struct kmapx_build_id *snap)
{
	static const uint8_t zeros[KMAPX_BUILD_ID_MAX];

	/* The kernel pads a short id with zeros, and prints zeros if it has none. */
	if (!text->size || !snap->size || memcmp(text->bytes, zeros, sizeof(zeros)) == 0)
		return;
	if (memcmp(text->bytes, snap->bytes, snap->size) == 0)
		evidence_for(l, owner)->has_same_id = true;
	else
		find(l, &evidence_for(l, owner)->contradiction,
		     "the build-id is %s in the text, and %s in the table",
		     kmapx_build_id_format(text).text, kmapx_build_id_format(snap).text);
}

static void learn_size(struct learner *l, const struct kmapx_oops_frame *frame)
{
	struct kmapx_symbol symbol = { 0 };
	bool fits = kmapx_oops_frame_next(frame, l->snap, &symbol);
	struct kmapx_build_evidence *evidence;

	if (!fits && !kmapx_oops_frame_misfit(frame, l->snap, &symbol))
		return;
	evidence = evidence_for(l, symbol.owner);
	if (fits) {
		evidence->nr_fits++;
		/* A module's build goes with its kernel's. */
		l->boot->core.nr_fits += !kmapx_owner_is_core(symbol.owner);
		return;
	}
	evidence->nr_misfits++;
	find(l, &evidence->misfit,
	     "%s has 0x%" PRIx64 " bytes in the text, and 0x%" PRIx64 " in the table", frame->name,
	     frame->gap, symbol.size);
}

static void learn_frame(struct learner *l, const struct kmapx_mention *mention)
{
	const struct kmapx_owner *module;
	struct kmapx_oops_frame frame;

	kmapx_mention_frame(mention, &frame);
	module = frame.build_id.size ? kmapx_module_find(l->snap, frame.module) : NULL;
	if (module)
		learn_build_id(l, module, &frame.build_id, &module->build_id);
	if (frame.gap && !mention->is_in_module)
		learn_size(l, &frame);
	if (mention->address)
		learn_pair(l, mention, &frame);
	l->boot->has_begun |= frame.gap || mention->address;
}

/* Steps through the modules' symbols in @then that are just where, and what, @mention says. */
static bool next_in_place(const struct kmapx_mention *mention, const struct kmapx_snapshot *then,
			  struct kmapx_symbol *symbol)
{
	struct kmapx_oops_frame frame = { 0 };

	if (mention->frame)
		kmapx_mention_frame(mention, &frame);
	while (mention->frame ? kmapx_mention_next(mention, &frame, then, symbol) :
				kmapx_mention_next_named(mention, then, symbol))
		if (!kmapx_owner_is_core(symbol->owner) &&
		    (mention->frame ? !mention->address ||
					      mention->address == symbol->address + frame.offset :
				      mention->address - symbol->address <= symbol->size))
			return true;
	return false;
}

/* What fits a module that has gone since says nothing of those in the snapshot. */
static bool is_of_the_past(const struct kmapx_mention *mention, const struct kmapx_snapshot *snap,
			   const struct kmapx_moments *moments)
{
	for (size_t i = 0; i < moments->nr_views; i++)
		if (next_in_place(mention, moments->views[i], &(struct kmapx_symbol){ 0 }))
			return !next_in_place(mention, snap, &(struct kmapx_symbol){ 0 });
	return false;
}

int kmapx_boot_learn(struct kmapx_boot *boot, const struct kmapx_snapshot *snap,
		     const struct kmapx_moments *moments, const struct kmapx_log_line *line)
{
	struct learner l = { boot, snap, line->number, false };
	const struct kmapx_kernel *kernel = &l.snap->kernel;
	const struct kmapx_mention *mention;
	uint64_t offset;

	boot->has_begun |= line->release[0] || line->has_kaslr;
	if (line->release[0] && kernel->release && strcmp(line->release, kernel->release) != 0)
		find(&l, &boot->core.contradiction,
		     "the release is %s in the text, and %s in the table", line->release,
		     kernel->release);
	learn_build_id(&l, kmapx_core(l.snap), &line->build_id, &kernel->build_id);
	if (line->has_kaslr && boot->offset_source != KMAPX_OFFSET_GIVEN) {
		bool is_known = kmapx_kaslr_offset(l.snap, line->kaslr, &offset);

		learn_offset(&l, offset, is_known ? KMAPX_OFFSET_STATED : KMAPX_OFFSET_UNKNOWN);
	}
	if (line->text_address)
		learn_text_address(&l, line->text_address);
	kmapx_array_for_each(mention, &line->mentions)
		if (!is_of_the_past(mention, snap, moments))
			(mention->frame ? learn_frame : learn_name)(&l, mention);
	return l.failed ? -ENOMEM : 0;
}

static void evidence_deinit(struct kmapx_build_evidence *evidence)
{
	free(evidence->contradiction.text);
	free(evidence->misfit.text);
}

/* The owner in @snap that has the same name and is the same build, or NULL. */
static const struct kmapx_owner *same_build(const struct kmapx_snapshot *snap,
					    const struct kmapx_owner *old)
{
	const struct kmapx_owner *owner = kmapx_owner_find(snap, old->type, old->name);

	return owner && !kmapx_build_ids_differ(&owner->build_id, &old->build_id) ? owner : NULL;
}

void kmapx_boot_renew(struct kmapx_boot *boot, const struct kmapx_snapshot *snap)
{
	for (size_t i = boot->modules.count; i-- > 0;) {
		struct kmapx_build_evidence *evidence = &boot->modules.at[i];

		evidence->owner = same_build(snap, evidence->owner);
		if (!evidence->owner) {
			evidence_deinit(evidence);
			*evidence = boot->modules.at[--boot->modules.count];
		}
	}
	for (size_t i = boot->placements.count; i-- > 0;) {
		const struct kmapx_region *old = boot->placements.at[i].region,
					  *region = kmapx_region_find(snap, old->start);

		boot->placements.at[i].region = region;
		if (!region || region->start != old->start ||
		    region->owner != same_build(snap, old->owner))
			boot->placements.at[i] = boot->placements.at[--boot->placements.count];
	}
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
