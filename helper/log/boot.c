// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gathers the evidence on one boot of a text. Each line's frames, addresses and ids are compared
 * with the snapshot, to tell whether the build is the same and how far things had moved.
 */
#include <inttypes.h>
#include <stdarg.h>

#include "log/log.h"

/* Fewer frames than one in this many are garbled. Most other builds change more sizes. */
#define MATCHES_PER_MISMATCH 20
/* A single mismatch counts only where there is next to nothing else. */
#define MATCHES_PER_LONE_MISMATCH 2

/* Fills in @finding, unless an earlier line has. */
__attribute__((format(printf, 3, 4))) static void record(const struct kmapx_boot *boot,
							 struct kmapx_finding *finding,
							 const char *format, ...)
{
	va_list args;

	if (finding->text)
		return;
	finding->line = boot->last_line;
	va_start(args, format);
	if (vasprintf(&finding->text, format, args) < 0)
		die_out_of_memory();
	va_end(args);
}

static uint64_t owner_key(const struct kmapx_owner *owner)
{
	return kmapx_hash(0, owner->name, strlen(owner->name));
}

/* Returns NULL if there is none. @owner may be a past load, and so another build. */
static struct kmapx_build_evidence *find_evidence(const struct kmapx_boot *boot,
						  const struct kmapx_owner *owner)
{
	size_t i = KMAPX_HASH_START;

	if (kmapx_owner_is_core(owner))
		return (struct kmapx_build_evidence *)&boot->core;
	while (kmapx_hash_index_next(&boot->modules_by_name, owner_key(owner), &i)) {
		struct kmapx_build_evidence *evidence = &boot->modules.at[i];

		if (kmapx_owner_compare(evidence->owner, owner) == 0 &&
		    !kmapx_build_ids_differ(&evidence->owner->build_id, &owner->build_id))
			return evidence;
	}
	return NULL;
}

static struct kmapx_build_evidence *add_module_evidence(struct kmapx_boot *boot,
							struct kmapx_build_evidence evidence)
{
	xarray_push(&boot->modules, evidence);
	kmapx_hash_index_add(&boot->modules_by_name, owner_key(evidence.owner));
	return &boot->modules.at[boot->modules.count - 1];
}

/* The evidence on @owner, which is added if there is none yet. */
static struct kmapx_build_evidence *evidence_for(struct kmapx_boot *boot,
						 const struct kmapx_owner *owner)
{
	struct kmapx_build_evidence *evidence = find_evidence(boot, owner);

	if (evidence)
		return evidence;
	return add_module_evidence(boot, (struct kmapx_build_evidence){ .owner = owner });
}

static bool sizes_show_other_build(const struct kmapx_build_evidence *evidence)
{
	if (!evidence->nr_mismatches || evidence->has_same_id)
		return false;
	if (evidence->nr_mismatches == 1)
		return evidence->nr_matches <= MATCHES_PER_LONE_MISMATCH;
	return evidence->nr_matches <= MATCHES_PER_MISMATCH * evidence->nr_mismatches;
}

const struct kmapx_finding *kmapx_boot_contradiction(const struct kmapx_boot *boot,
						     const struct kmapx_owner *owner)
{
	const struct kmapx_build_evidence *evidence = find_evidence(boot, owner);

	if (!evidence)
		return NULL;
	if (evidence->contradiction.text)
		return &evidence->contradiction;
	if (sizes_show_other_build(evidence))
		return &evidence->size_mismatch;
	if (evidence == &boot->core && boot->name_conflict.text &&
	    boot->offset_source == KMAPX_OFFSET_NONE)
		return &boot->name_conflict;
	return NULL;
}

static void learn_offset(struct kmapx_boot *boot, uint64_t offset, enum kmapx_offset_source source)
{
	bool is_from_last_panic = boot->offset_source == KMAPX_OFFSET_LIKELY &&
				  boot->offset_line < boot->first_line;
	bool is_given = boot->offset_source == KMAPX_OFFSET_GIVEN;

	if (source > boot->offset_source || is_from_last_panic) {
		boot->offset = offset;
		boot->offset_source = source;
		boot->offset_line = boot->last_line;
		return;
	}
	if (source != KMAPX_OFFSET_STATED || offset == boot->offset)
		return;
	record(boot, &boot->core.contradiction,
	       "this line puts the kernel at offset %s, and %s at %s",
	       kmapx_kaslr_format(offset).text, is_given ? "you put it" : "an earlier one",
	       kmapx_kaslr_format(boot->offset).text);
}

void kmapx_boot_learn_unmoved(struct kmapx_boot *boot, size_t line)
{
	boot->last_line = line;
	if (boot->offset_source != KMAPX_OFFSET_GIVEN)
		learn_offset(boot, 0, KMAPX_OFFSET_STATED);
}

/* Some kernels print a hash for _text's address, which is not a whole number of pages away. */
static void learn_text_address(struct kmapx_boot *boot, uint64_t address)
{
	const struct kmapx_entry *text = kmapx_core_entry(boot->now->snap, "_text");

	if (text && kmapx_kaslr_can_move(boot->now->snap, text->address, address) &&
	    kmapx_is_whole_pages(address - text->address))
		learn_offset(boot, address - text->address, KMAPX_OFFSET_STATED);
	else
		learn_offset(boot, 0, KMAPX_OFFSET_UNKNOWN);
}

/* Learns that @symbol started at @start in the text's boot. */
static void learn_start(struct kmapx_boot *boot, const struct kmapx_symbol *symbol, uint64_t start)
{
	struct kmapx_placement placement = { .offset = start - symbol->address };

	if (kmapx_owner_is_core(symbol->owner)) {
		boot->core.nr_matches++;
		learn_offset(boot, placement.offset, KMAPX_OFFSET_STATED);
		return;
	}
	placement.region = kmapx_owner_region_at(symbol->owner, symbol->address);
	/* Init code has an allocation of its own, which says nothing of the rest. */
	if (!placement.region || !kmapx_entry_is_placed(symbol->entry))
		return;
	if (placement.offset)
		boot->modules_have_moved = true;
	kmapx_placements_add(&boot->placements, placement);
}

/* No symbol that fits @mention is at its address. Returns whether other code is. */
static bool learn_name_conflict(struct kmapx_boot *boot, const struct kmapx_mention *mention)
{
	const char *name = mention->frame ? mention->frame : mention->name;
	size_t length = kmapx_name_length(name);
	uint64_t address = mention->address;
	struct kmapx_symbol there;

	if (!kmapx_lookup(boot->now->snap, address - boot->offset, &there) ||
	    !kmapx_entry_is_code(there.entry))
		return false;
	if (mention->may_be_cut && strncmp(there.name, name, length) == 0)
		return true;
	if (kmapx_owner_is_core(there.owner))
		record(boot, &boot->name_conflict,
		       "0x%" PRIx64 " belongs to %.*s in the text, and to %s in the table", address,
		       (int)length, name, there.name);
	else
		boot->modules_have_moved = true;
	return true;
}

/* No move by whole pages brings @frame to the address beside it. @candidate may be NULL. */
static void learn_misplaced_frame(struct kmapx_boot *boot, const struct kmapx_mention *mention,
				  const struct kmapx_oops_frame *frame,
				  const struct kmapx_symbol *candidate)
{
	bool is_printed_as_code = mention->is_bracketed && kmapx_is_upper_half(mention->address);
	bool is_in_code;

	if (mention->is_from_debugger)
		return;
	is_in_code = learn_name_conflict(boot, mention);
	/* Any other number may be where the frame was stored, or a hash. */
	if (!is_in_code && !is_printed_as_code)
		return;
	if (!candidate)
		return;
	/* With no size, the offset may have been cut short, or the frame may be user space's. */
	if (!frame->gap && (mention->may_be_cut || !kmapx_owner_is_core(candidate->owner)))
		return;
	record(boot, &evidence_for(boot, candidate->owner)->contradiction,
	       "%.*s starts at 0x%" PRIx64 " in the text and at 0x%" PRIx64
	       " in the table, which no move by whole pages explains",
	       (int)frame->name_length, frame->name, mention->address - frame->offset,
	       candidate->address);
}

/* Learns from a frame that has its address beside it, if only one candidate can have lain there. */
static void learn_frame_address(struct kmapx_boot *boot, struct kmapx_candidates *candidates)
{
	const struct kmapx_mention *mention = candidates->mention;
	uint64_t start = mention->address - candidates->frame.offset;
	struct kmapx_symbol aligned = { 0 };
	struct kmapx_symbol last = { 0 };
	struct kmapx_symbol symbol;

	while (kmapx_candidates_next(candidates, &symbol)) {
		if (!kmapx_kaslr_can_move(boot->now->snap, symbol.address, mention->address))
			return;
		last = symbol;
		if (!kmapx_is_whole_pages(start - symbol.address))
			continue;
		if (!aligned.entry)
			aligned = symbol;
		else if (aligned.address != symbol.address)
			return;
	}
	if (aligned.entry)
		learn_start(boot, &aligned, start);
	else
		learn_misplaced_frame(boot, mention, &candidates->frame, last.entry ? &last : NULL);
}

/* Whether a function has @mention's name, and some boot could have that at its address. */
static bool could_be_named_function(struct kmapx_boot *boot, const struct kmapx_mention *mention)
{
	struct kmapx_candidates candidates;
	struct kmapx_symbol symbol;
	bool is_function = false;

	kmapx_candidates_init(&candidates, mention, boot->now);
	while (kmapx_candidates_next(&candidates, &symbol)) {
		if (!kmapx_kaslr_can_move(boot->now->snap, symbol.address, mention->address))
			return false;
		is_function = true;
		/* Modules share one area, so the first speaks for the rest. */
		if (!kmapx_owner_is_core(symbol.owner))
			break;
	}
	return is_function;
}

/* A name with no offset fixes the address to within one function, which is less than one step. */
static void learn_name(struct kmapx_boot *boot, const struct kmapx_mention *mention)
{
	struct kmapx_candidates candidates;
	struct kmapx_symbol symbol;
	bool may_be_english;

	kmapx_candidates_init(&candidates, mention, boot->now);
	kmapx_candidates_assume_unmoved(&candidates);
	while (kmapx_candidates_next(&candidates, &symbol)) {
		bool is_core = kmapx_owner_is_core(symbol.owner);
		uint64_t distance = mention->address - symbol.address;
		uint64_t inside = distance;

		if (!kmapx_kaslr_can_move(boot->now->snap, symbol.address, mention->address))
			return;
		if (is_core && kmapx_is_upper_half(symbol.address))
			inside %= KMAPX_KASLR_STEP;
		if (inside > symbol.size)
			continue;
		if (is_core)
			learn_offset(boot, distance - inside, KMAPX_OFFSET_LIKELY);
		return;
	}

	/* A plain word such as "panic" need not mean the function. */
	may_be_english = !memchr(mention->name, '_', mention->name_length);
	if (!may_be_english && !mention->is_from_debugger && could_be_named_function(boot, mention))
		learn_name_conflict(boot, mention);
}

static void learn_build_id(struct kmapx_boot *boot, const struct kmapx_owner *owner,
			   const struct kmapx_build_id *in_text)
{
	static const uint8_t zeros[KMAPX_BUILD_ID_MAX];
	const struct kmapx_build_id *in_table = kmapx_build_id_of(owner);
	struct kmapx_build_evidence *evidence;

	/* The kernel pads a short id with zeros, and prints zeros if it has none. */
	if (!in_text->size || !in_table->size || memcmp(in_text->bytes, zeros, sizeof(zeros)) == 0)
		return;
	evidence = evidence_for(boot, owner);
	if (memcmp(in_text->bytes, in_table->bytes, in_table->size) == 0)
		evidence->has_same_id = true;
	else
		record(boot, &evidence->contradiction,
		       "the build-id is %s in the text, and %s in the table",
		       kmapx_build_id_format(in_text).text, kmapx_build_id_format(in_table).text);
}

/* Whether a module has @frame, which has no tag, and so the line may have been cut before one. */
static bool fits_with_a_tag(const struct kmapx_oops_frame *frame, const struct kmapx_view *view)
{
	struct kmapx_search search = kmapx_search_start(view, frame->name, frame->name_length);
	struct kmapx_symbol symbol;

	while (kmapx_search_next(&search, &symbol))
		if (!kmapx_owner_is_core(symbol.owner) && symbol.size >= frame->offset)
			return true;
	return false;
}

static void learn_size(struct kmapx_boot *boot, const struct kmapx_oops_frame *frame)
{
	struct kmapx_search search = kmapx_oops_frame_search(frame, boot->now);
	struct kmapx_build_evidence *evidence;
	struct kmapx_symbol symbol;

	if (kmapx_oops_frame_next(frame, &search, &symbol)) {
		if (frame->may_be_cut && !kmapx_oops_frame_has_size_of(frame, &symbol))
			return;
		evidence_for(boot, symbol.owner)->nr_matches++;
		/* A module's build goes with its kernel's. */
		if (!kmapx_owner_is_core(symbol.owner))
			boot->core.nr_matches++;
		return;
	}
	if (!kmapx_oops_frame_find_resized(frame, boot->now, &symbol))
		return;
	if (frame->may_be_cut && fits_with_a_tag(frame, boot->now))
		return;
	evidence = evidence_for(boot, symbol.owner);
	evidence->nr_mismatches++;
	record(boot, &evidence->size_mismatch,
	       "%.*s has 0x%" PRIx64 " bytes in the text, and 0x%" PRIx64 " in the table",
	       (int)frame->name_length, frame->name, frame->gap, symbol.size);
}

static void learn_frame(struct kmapx_boot *boot, const struct kmapx_mention *mention)
{
	struct kmapx_candidates candidates;
	const struct kmapx_oops_frame *frame = &candidates.frame;

	kmapx_candidates_init(&candidates, mention, boot->now);
	if (frame->build_id.size) {
		const struct kmapx_owner *module = kmapx_module_find(boot->now->snap,
								     frame->module);

		if (module)
			learn_build_id(boot, module, &frame->build_id);
	}
	if (frame->gap && !mention->is_in_module)
		learn_size(boot, frame);
	if (mention->address)
		learn_frame_address(boot, &candidates);
	if (frame->gap || mention->address)
		boot->has_begun = true;
}

/* Whether a module in @view has a symbol that is just what and where @mention says. */
static bool fits_a_module(const struct kmapx_mention *mention, const struct kmapx_view *view)
{
	struct kmapx_candidates candidates;
	struct kmapx_symbol symbol;

	kmapx_candidates_init(&candidates, mention, view);
	kmapx_candidates_assume_unmoved(&candidates);
	while (kmapx_candidates_next(&candidates, &symbol)) {
		uint64_t inside = mention->address - symbol.address;
		bool is_in_place = inside <= symbol.size;

		if (mention->frame)
			is_in_place = !mention->address || inside == candidates.frame.offset;
		if (is_in_place && !kmapx_owner_is_core(symbol.owner))
			return true;
	}
	return false;
}

/* What fits only a module that has gone since says nothing of those in the snapshot. */
static bool fits_only_the_past(const struct kmapx_boot *boot, const struct kmapx_mention *mention,
			       struct kmapx_moments *moments)
{
	struct kmapx_views views;

	kmapx_moments_views(moments, mention, &views);
	for (size_t i = 0; i < views.count; i++)
		if (views.at[i].kind != KMAPX_VIEW_CORE && fits_a_module(mention, &views.at[i]))
			return !fits_a_module(mention, boot->now);
	return false;
}

static void learn_mention(struct kmapx_boot *boot, const struct kmapx_mention *mention,
			  struct kmapx_moments *moments)
{
	if (!mention->frame && !mention->name)
		return;
	if (kmapx_mention_is_foreign(mention, boot->now->snap) ||
	    fits_only_the_past(boot, mention, moments))
		return;
	if (mention->frame)
		learn_frame(boot, mention);
	else
		learn_name(boot, mention);
}

/*
 * An address that follows a frame, with no word between them, may be the frame's own or an
 * argument. If it fits the frame but for a move such as KASLR makes, that is hardly chance, unless
 * it is where the modules are.
 */
static void learn_neighbours(struct kmapx_boot *boot, const struct kmapx_log_line *line,
			     const struct kmapx_mention *frame, const struct kmapx_mention *next)
{
	const struct kmapx_snapshot *snap = boot->now->snap;
	const char *between = line->text.at + frame->end;
	const struct kmapx_region *region;
	struct kmapx_candidates candidates;
	struct kmapx_symbol symbol;

	if (!frame->frame || frame->address || next->frame ||
	    frame->end + strspn(between, " ,:=@-([<>") < next->start)
		return;
	region = kmapx_view_region(boot->now, next->address);
	if (region && !kmapx_owner_is_core(region->owner))
		return;
	kmapx_candidates_init(&candidates, frame, boot->now);
	while (kmapx_candidates_next(&candidates, &symbol)) {
		uint64_t offset = next->address - candidates.frame.offset - symbol.address;

		if (kmapx_owner_is_core(symbol.owner) && offset % kmapx_kaslr_step(snap) == 0 &&
		    kmapx_kaslr_can_move(snap, symbol.address, next->address)) {
			learn_offset(boot, offset, KMAPX_OFFSET_LIKELY);
			return;
		}
	}
}

static bool has_release(const struct kmapx_log_line *line, const char *release)
{
	if (line->may_release_be_cut)
		return kmapx_starts_with(release, line->release);
	return strcmp(line->release, release) == 0;
}

void kmapx_boot_learn(struct kmapx_boot *boot, const struct kmapx_log_line *line,
		      struct kmapx_moments *moments)
{
	const char *release = boot->now->snap->kernel.release;
	const struct kmapx_mention *mention;

	boot->last_line = line->number;
	if (line->release[0] || line->has_kaslr)
		boot->has_begun = true;
	if (line->release[0] && release && !has_release(line, release))
		record(boot, &boot->core.contradiction,
		       "the release is %s in the text, and %s in the table", line->release,
		       release);
	learn_build_id(boot, kmapx_core(boot->now->snap), &line->build_id);
	if (line->has_kaslr && boot->offset_source != KMAPX_OFFSET_GIVEN) {
		uint64_t offset;
		bool is_known = kmapx_kaslr_offset(boot->now->snap, line->kaslr, &offset);

		learn_offset(boot, offset, is_known ? KMAPX_OFFSET_STATED : KMAPX_OFFSET_UNKNOWN);
	}
	if (line->text_address)
		learn_text_address(boot, line->text_address);
	kmapx_array_for_each(mention, &line->mentions) {
		learn_mention(boot, mention, moments);
		if (mention > line->mentions.at)
			learn_neighbours(boot, line, mention - 1, mention);
	}
}

static void evidence_deinit(struct kmapx_build_evidence *evidence)
{
	free(evidence->contradiction.text);
	free(evidence->size_mismatch.text);
}

void kmapx_boot_renew(struct kmapx_boot *boot)
{
	size_t nr_before = boot->modules.count;

	/* The evidence that stays is added again, and so moves down within the same array. */
	boot->modules.count = 0;
	kmapx_hash_index_deinit(&boot->modules_by_name);
	for (size_t i = 0; i < nr_before; i++) {
		struct kmapx_build_evidence evidence = boot->modules.at[i];

		evidence.owner = kmapx_same_build(boot->now->snap, evidence.owner);
		if (evidence.owner)
			add_module_evidence(boot, evidence);
		else
			evidence_deinit(&evidence);
	}
	kmapx_placements_renew(&boot->placements, boot->now->snap);
}

void kmapx_boot_deinit(struct kmapx_boot *boot)
{
	for (size_t i = 0; i < boot->modules.count; i++)
		evidence_deinit(&boot->modules.at[i]);
	free(boot->modules.at);
	kmapx_hash_index_deinit(&boot->modules_by_name);
	evidence_deinit(&boot->core);
	free(boot->name_conflict.text);
	kmapx_placements_deinit(&boot->placements);
}
