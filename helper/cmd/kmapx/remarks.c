// SPDX-License-Identifier: GPL-2.0-or-later
/* Words decode's messages on standard error. */
#include <inttypes.h>

#include "cli.h"
#include "remarks.h"

/* In a pipe, notes may have been printed before the line that shows them to be wrong. */
static const char *regret(const struct remarks *remarks, const struct kmapx_boot *boot)
{
	return remarks->assumed_line && remarks->assumed_line >= boot->first_line ?
		       ". The notes before may be wrong: give the text as a file, which is read ahead" :
		       "";
}

static void tell_assumption(const struct kmapx_snapshot *snap)
{
	static bool told;
	const struct kmapx_kernel *kernel = &snap->kernel;
	const struct kmapx_entry *reference = kmapx_core_reference(snap);
	char place[64] = "";

	if (told || snap->caps.is_running || cli_source.boot)
		return;
	told = true;
	if (reference)
		snprintf(place, sizeof(place), ", with %s at 0x%" PRIx64,
			 kmapx_entry_name(kmapx_core(snap), reference), reference->address);
	cli_warn("nothing shows which boot the text is from: the names are for %s%s of %s%s",
		 kernel->boot_id ? "boot " : "the boot", kernel->boot_id ? kernel->boot_id : "",
		 snap->origin, place);
}

void remarks_make(struct remarks *remarks, const struct kmapx_log_line *line,
		  const struct kmapx_verdict *verdict, const struct kmapx_notes *notes)
{
	const char *path = remarks->path, *origin = remarks->snap->origin;
	const struct kmapx_boot *boot = verdict->boot;

	if (verdict->trust == KMAPX_CONTRADICTED && !remarks->told_contradiction) {
		remarks->told_contradiction = true;
		cli_warn("%s:%zu: no notes, because the text contradicts %s: %s%s", path,
			 verdict->finding->line, origin, verdict->finding->text,
			 regret(remarks, boot));
	} else if (verdict->trust == KMAPX_UNPLACED && !remarks->told_unplaced &&
		   (line->mentions.count || line->has_kaslr)) {
		remarks->told_unplaced = true;
		cli_warn(
			"%s:%zu: no notes, because %s %s: give the difference with --offset%s",
			path, boot->offset_source ? boot->offset_line : line->number,
			boot->offset_source ?
				"the kernel lay elsewhere, and it is not known how far from its place in" :
				"the text has several boots, and nothing shows how far this one lay from the kernel in",
			origin, regret(remarks, boot));
	} else if (verdict->trust == KMAPX_PLACED && boot->offset &&
		   boot->offset != remarks->told_offset &&
		   boot->offset_source != KMAPX_OFFSET_GIVEN) {
		remarks->told_offset = boot->offset;
		cli_warn("%s:%zu: applying the kernel's offset of %s from its place in %s%s", path,
			 boot->offset_line, kmapx_kaslr_format(boot->offset).text, origin,
			 regret(remarks, boot));
	}
	if (notes->other_build && !remarks->told_other_build) {
		const struct kmapx_finding *finding = kmapx_boot_contradiction(boot,
									       notes->other_build);

		remarks->told_other_build = true;
		cli_warn("%s:%zu: no notes for %s, because the text contradicts %s: %s", path,
			 finding->line, notes->other_build->name, origin, finding->text);
	}
	if (notes->doubt_modules && !remarks->told_doubt) {
		remarks->told_doubt = true;
		cli_warn(
			"%s:%zu: no notes for modules that no frame places: if the text is from the boot of %s, say so with --offset 0",
			path, line->number, origin);
	}
	if (notes->assumed_module && !remarks->told_assumed_load) {
		remarks->told_assumed_load = true;
		cli_warn(
			"%s:%zu: the history doesn't go back that far: %s is assumed to have been loaded by then",
			path, line->number, notes->assumed_module->name);
	}
	if (notes->may_be_other_load && !remarks->told_date) {
		remarks->told_date = true;
		cli_warn(
			"%s:%zu: the date can't be placed in the history for sure, so the note may be for another time's module: use the kernel's own timestamps",
			path, line->number);
	}
	if (notes->untimely_module && !remarks->told_untimely) {
		remarks->told_untimely = true;
		cli_warn(
			"%s:%zu: the history doesn't show %s at that time, so the note is for its last load",
			path, line->number, notes->untimely_module->name);
	}
	if (notes->are_assumed) {
		remarks->assumed_line = line->number;
		tell_assumption(remarks->snap);
	}
}
