// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits a text into boots, and judges each line by the boot that it is in. */
#include "log/log.h"

/* For a part's @booting_end, while the kernel is still booting in the last line so far. */
#define STILL_BOOTING SIZE_MAX
#define NO_BOOT SIZE_MAX

static struct kmapx_log_part *last_part(const struct kmapx_log *log)
{
	return &log->parts.at[log->parts.count - 1];
}

static struct kmapx_log_boot *current_boot(const struct kmapx_log *log)
{
	return &log->boots.at[last_part(log)->boot];
}

/* Leaves @boot with the user's offset, or with none. */
static void reset_offset(const struct kmapx_log *log, struct kmapx_boot *boot)
{
	boot->offset = log->given_offset ? *log->given_offset : 0;
	boot->offset_source = log->given_offset ? KMAPX_OFFSET_GIVEN : KMAPX_OFFSET_NONE;
}

static void start_part(struct kmapx_log *log, size_t line, size_t boot)
{
	const struct kmapx_log_part part = { .first_line = line, .boot = boot };

	xarray_push(&log->parts, part);
}

static void start_boot(struct kmapx_log *log, size_t line)
{
	struct kmapx_log_boot boot = { .evidence.now = log->now, .evidence.first_line = line };

	reset_offset(log, &boot.evidence);
	xarray_push(&log->boots, boot);
	start_part(log, line, log->boots.count - 1);
	log->nr_boots++;
	log->release[0] = '\0';
}

/* Starts a boot at a line that heads one. What came before may have been only a file's name. */
static void start_boot_at_heading(struct kmapx_log *log, size_t line)
{
	const struct kmapx_log_boot *boot = current_boot(log);
	bool is_blank = log->parts.count == 1 && !last_part(log)->has_mentions &&
			!boot->evidence.has_begun && !boot->id[0];

	if (!is_blank)
		start_boot(log, line);
	last_part(log)->awaits_clock = true;
}

void kmapx_log_init(struct kmapx_log *log, const struct kmapx_view *now,
		    const uint64_t *given_offset, bool is_boot_chosen)
{
	*log = (struct kmapx_log){
		.now = now,
		.given_offset = given_offset,
		.is_boot_chosen = is_boot_chosen,
		.is_table_of_no_boot = kmapx_kaslr_is_unplaced_map(now->snap),
		.last_fitting_boot = NO_BOOT,
	};
	start_boot(log, 0);
}

void kmapx_log_deinit(struct kmapx_log *log)
{
	for (size_t i = 0; i < log->boots.count; i++)
		kmapx_boot_deinit(&log->boots.at[i].evidence);
	free(log->boots.at);
	free(log->parts.at);
	free(log->records.late.at);
	free(log->stacks.of_user_space.at);
}

void kmapx_log_renew(struct kmapx_log *log)
{
	for (size_t i = 0; i < log->boots.count; i++)
		kmapx_boot_renew(&log->boots.at[i].evidence);
}

/*
 * A panic prints its offset last. What follows may be more of the same boot, or the next report
 * in a collection, so the offset holds only until something says otherwise.
 */
static void end_panic(struct kmapx_log *log, size_t line)
{
	const struct kmapx_log_boot *panic = current_boot(log);
	struct kmapx_log_boot boot = {
		.is_after_panic = true,
		.panic = last_part(log)->boot,
		.other = panic->other,
		.dating = panic->dating,
		.evidence.now = log->now,
		.evidence.first_line = line + 1,
		.evidence.offset = panic->evidence.offset,
		.evidence.offset_source = panic->evidence.offset_source,
		.evidence.offset_line = panic->evidence.offset_line,
		.evidence.modules_have_moved = panic->evidence.modules_have_moved,
	};

	if (boot.evidence.offset_source == KMAPX_OFFSET_STATED)
		boot.evidence.offset_source = KMAPX_OFFSET_LIKELY;
	/* Nothing more of the boot comes after other boots' lines. */
	if (log->last_fitting_boot == last_part(log)->boot)
		log->last_fitting_boot = NO_BOOT;
	xarray_push(&log->boots, boot);
	start_part(log, line + 1, log->boots.count - 1);
}

static void start_pstore_part(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	if (kmapx_pstore_start_part(&log->pstore, &line->pstore)) {
		start_part(log, line->number, log->pstore.current->boot);
		last_part(log)->awaits_clock = true;
		return;
	}
	start_boot_at_heading(log, line->number);
	log->pstore.current->boot = last_part(log)->boot;
	/* A record shows up only at the next boot, or when pstore is mounted again. */
	if (log->now->snap->caps.is_running && !line->pstore.is_oops)
		current_boot(log)->other = KMAPX_OTHER_BY_PSTORE;
}

/* Whether @line's time shows a reboot. */
static bool clock_restarts(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	struct kmapx_log_part *part = last_part(log);
	bool is_first = part->awaits_clock;

	if (!kmapx_stamp_is_log_time(&line->stamp))
		return false;
	part->awaits_clock = false;
	if (log->pstore.current && !kmapx_pstore_add_time(&log->pstore, line->stamp.ns))
		return true;
	/* journalctl mixes the times of two clocks, and heads each boot anyway. */
	if (line->stamp.clock == KMAPX_STAMP_JOURNAL && current_boot(log)->id[0])
		return false;
	return line->clock_restarts && !is_first;
}

/* Whether @line is of another boot. After a panic, the next report's boot is there already. */
static bool is_of_next_boot(struct kmapx_log *log, const struct kmapx_log_line *line,
			    enum kmapx_dating dating)
{
	const struct kmapx_log_boot *boot = current_boot(log);

	if (clock_restarts(log, line))
		return true;
	/* A boot's clock may be wrong at first, so its id outweighs any date. */
	if (dating && boot->dating && dating != boot->dating && !boot->id[0])
		return true;
	/* A dump's oldest part may come last. */
	if (line->is_banner && log->pstore.current && !boot->is_after_panic)
		return last_part(log)->has_mentions;
	if (line->is_banner)
		return boot->evidence.has_begun || boot->is_after_panic;
	if (boot->is_after_panic || !line->release[0] || !log->release[0])
		return false;
	return strcmp(line->release, log->release) != 0;
}

/* Lines of other boots may come among one boot's, as when grep has read several logs. */
static bool resumes_boot(const struct kmapx_log *log, const struct kmapx_log_line *line,
			 enum kmapx_dating dating)
{
	const struct kmapx_log_boot *current = current_boot(log);
	const struct kmapx_log_boot *earlier;

	if (dating != KMAPX_DATED_SINCE_BOOT || log->last_fitting_boot == NO_BOOT ||
	    line->is_banner)
		return false;
	if (!current->dating || current->dating == dating)
		return false;
	earlier = &log->boots.at[log->last_fitting_boot];
	return !kmapx_stamp_is_log_time(&line->stamp) ||
	       line->seconds + KMAPX_DISORDER_SECONDS >= earlier->seconds;
}

/* A record's fields come in any order, so its message may come before what shows its boot. */
static size_t first_line_of_record(const struct kmapx_log *log, const struct kmapx_log_line *line)
{
	if (line->is_boot_heading || log->records.first_line <= last_part(log)->first_line)
		return line->number;
	return log->records.first_line;
}

static void learn_boundary(struct kmapx_log *log, const struct kmapx_log_line *line,
			   enum kmapx_dating dating)
{
	struct kmapx_log_boot *boot = current_boot(log);
	bool has_other_id = line->boot_id[0] && boot->id[0] && strcmp(line->boot_id, boot->id) != 0;
	size_t first_line = first_line_of_record(log, line);

	if (line->pstore.part) {
		start_pstore_part(log, line);
		return;
	}
	if (line->is_boot_heading || has_other_id) {
		kmapx_pstore_leave(&log->pstore);
		start_boot_at_heading(log, first_line);
		return;
	}
	if (is_of_next_boot(log, line, dating)) {
		kmapx_pstore_leave(&log->pstore);
		if (resumes_boot(log, line, dating))
			start_part(log, first_line, log->last_fitting_boot);
		else
			start_boot(log, first_line);
		return;
	}
	if (line->is_banner)
		last_part(log)->banner_line = line->number;
	if (boot->is_after_panic && line->release[0] && log->has_report) {
		boot->is_after_panic = false;
		log->nr_boots++;
		if (boot->evidence.offset_line < boot->evidence.first_line)
			reset_offset(log, &boot->evidence);
	}
}

/* Compares journalctl's form of a boot id with the kernel's, which has dashes. */
static bool is_same_boot_id(const char *in_text, const char *in_table)
{
	for (; *in_table; in_table++)
		if (*in_table != '-' && strncasecmp(in_table, in_text++, 1) != 0)
			return false;
	return !*in_text;
}

/* Learns from a boot id whether the line's boot is the snapshot's own. */
static void learn_boot_id(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	const char *table_id = log->now->snap->kernel.boot_id;
	struct kmapx_log_boot *boot = current_boot(log);

	if (boot->id[0])
		return;
	memcpy(boot->id, line->boot_id, sizeof(boot->id));
	if (!table_id)
		return;
	if (!is_same_boot_id(boot->id, table_id)) {
		boot->other = KMAPX_OTHER_BY_ID;
		return;
	}
	boot->is_own = true;
	boot->other = KMAPX_NOT_OTHER;
	log->has_own_boot = true;
	kmapx_boot_learn_unmoved(&boot->evidence, line->number);
}

/* Learns from a boot's first date whether it can be the snapshot's. */
static void learn_dating(struct kmapx_log *log, enum kmapx_dating dating)
{
	struct kmapx_log_boot *boot = current_boot(log);

	boot->dating = dating;
	if (dating == KMAPX_DATED_SINCE_BOOT) {
		log->last_fitting_boot = last_part(log)->boot;
		return;
	}
	if (boot->is_own)
		return;
	if (dating == KMAPX_DATED_BEFORE_BOOT)
		boot->other = KMAPX_OTHER_BY_EARLIER_DATE;
	else
		boot->other = KMAPX_OTHER_BY_LATER_DATE;
	if (!boot->is_after_panic)
		log->nr_ruled_out++;
}

/* Whether @line has a frame, or a number that is an address in some boot of @snap's kernel. */
static bool may_speak_of_kernel(const struct kmapx_log_line *line,
				const struct kmapx_snapshot *snap)
{
	const struct kmapx_mention *mention;

	kmapx_array_for_each(mention, &line->mentions) {
		if (mention->frame ||
		    kmapx_kaslr_can_move(snap, kmapx_core_start(snap), mention->address))
			return true;
	}
	return false;
}

static enum kmapx_dating dating_of(const struct kmapx_log *log, const struct kmapx_log_line *line,
				   struct kmapx_moments *moments)
{
	if (log->given_offset || !kmapx_stamp_is_date(&line->stamp))
		return KMAPX_UNDATED;
	/* Other lines have dates that are not their own, such as a kernel's or a BIOS's build. */
	if (line->stamp.date.source == KMAPX_DATE_STRAY &&
	    (!may_speak_of_kernel(line, moments->snap) || line->release[0]))
		return KMAPX_UNDATED;
	return kmapx_stamp_dating(&line->stamp, moments->snap);
}

/*
 * The idle task is the booting one if the text has the boot's start and yet no word of freeing, or
 * if the clock has not reached a second.
 */
static bool shows_booting(const struct kmapx_log_part *part, const struct kmapx_log_line *line)
{
	bool is_first_second = kmapx_stamp_is_log_time(&line->stamp) && !line->seconds;

	if (line->stage == KMAPX_STAGE_IDLE_TASK)
		return part->has_start || is_first_second;
	return line->stage == KMAPX_STAGE_BOOTING;
}

static void learn_stage(struct kmapx_log_part *part, const struct kmapx_log_line *line)
{
	if (!part->has_freed_init && line->stage != KMAPX_STAGE_UNKNOWN) {
		part->has_freed_init = line->stage == KMAPX_STAGE_INIT_FREED;
		if (shows_booting(part, line))
			part->booting_end = STILL_BOOTING;
		else if (part->has_freed_init || part->booting_end == STILL_BOOTING)
			part->booting_end = line->number;
	}
	if (line->is_banner)
		part->has_start = true;
}

void kmapx_log_learn(struct kmapx_log *log, const struct kmapx_log_line *line,
		     struct kmapx_moments *moments)
{
	enum kmapx_dating dating = dating_of(log, line, moments);

	kmapx_records_learn(&log->records, line);
	learn_boundary(log, line, dating);
	if (line->boot_id[0])
		learn_boot_id(log, line);
	if (dating && !current_boot(log)->dating)
		learn_dating(log, dating);
	if (kmapx_stamp_is_log_time(&line->stamp))
		current_boot(log)->seconds = line->seconds;
	kmapx_boot_learn(&current_boot(log)->evidence, line, moments);
	kmapx_stacks_learn(&log->stacks, line, log->now, moments);
	learn_stage(last_part(log), line);
	if (line->mentions.count)
		last_part(log)->has_mentions = true;
	if (line->release[0] && !line->may_release_be_cut) {
		memcpy(log->release, line->release, sizeof(log->release));
		log->has_report = !line->is_banner;
	}
	if (line->has_kaslr)
		end_panic(log, line->number);
}

/* Whether @boot is taken to be the snapshot's, when nothing shows where its kernel lay. */
static bool may_assume(const struct kmapx_log *log, const struct kmapx_log_boot *boot)
{
	if (boot->other || log->has_own_boot)
		return false;
	if (log->nr_boots == 1)
		return true;
	if (boot->dating == KMAPX_DATED_SINCE_BOOT && log->nr_boots - log->nr_ruled_out == 1)
		return true;
	/* Of several boots, only the last can be the running one, and any a saved one. */
	return log->now->snap->caps.is_running && boot == current_boot(log);
}

/* For a boot that doesn't contradict the snapshot. */
static enum kmapx_trust trust_in(const struct kmapx_log *log, const struct kmapx_log_boot *boot)
{
	if (boot->evidence.offset_source >= KMAPX_OFFSET_LIKELY)
		return KMAPX_PLACED;
	if (boot->evidence.offset_source == KMAPX_OFFSET_NONE && may_assume(log, boot))
		return KMAPX_ASSUMED;
	return KMAPX_UNPLACED;
}

/* Modules move by themselves, so any sign of another boot leaves them to their own evidence. */
static void judge_modules(const struct kmapx_log *log, const struct kmapx_log_boot *boot,
			  struct kmapx_verdict *verdict)
{
	const struct kmapx_snapshot *snap = log->now->snap;
	bool is_given = boot->evidence.offset_source == KMAPX_OFFSET_GIVEN;
	bool is_likely_own = verdict->trust == KMAPX_ASSUMED || snap->caps.is_running ||
			     log->is_boot_chosen || is_given || boot->is_own;

	verdict->may_be_same_boot = verdict->trust >= KMAPX_ASSUMED && !boot->evidence.offset &&
				    !boot->evidence.modules_have_moved &&
				    (is_given || !boot->other);
	/* Without KASLR every boot has the core in one place, which says nothing of its modules. */
	verdict->is_same_boot = verdict->may_be_same_boot &&
				(is_likely_own || kmapx_kaslr_has_moved(snap));
}

struct kmapx_verdict kmapx_log_judge(const struct kmapx_log *log, size_t line)
{
	const struct kmapx_owner *core = kmapx_core(log->now->snap);
	const struct kmapx_log_part *part;
	const struct kmapx_log_boot *boot;
	struct kmapx_verdict verdict;
	bool predates_offset;
	size_t nr_begun;

	/* The first part starts at line 0, so at least one has begun. */
	kmapx_array_bisect(nr_begun, &log->parts, log->parts.at[nr_begun].first_line <= line);
	part = &log->parts.at[nr_begun - 1];
	boot = &log->boots.at[part->boot];
	verdict.boot = &boot->evidence;
	verdict.other = boot->other;
	verdict.finding = kmapx_boot_contradiction(&boot->evidence, core);
	if (!verdict.finding && boot->is_after_panic)
		verdict.finding = kmapx_boot_contradiction(&log->boots.at[boot->panic].evidence,
							   core);
	verdict.trust = verdict.finding ? KMAPX_CONTRADICTED : trust_in(log, boot);
	verdict.needs_offset = verdict.trust == KMAPX_ASSUMED && log->is_table_of_no_boot;

	predates_offset = line < part->banner_line && boot->evidence.offset && !log->given_offset;
	verdict.is_foreign = predates_offset || kmapx_stacks_is_user_line(&log->stacks, line);
	verdict.is_booting = line < part->booting_end;
	judge_modules(log, boot, &verdict);
	return verdict;
}
