// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits a text into boots and stacks, and judges each line by the boot that it is in. */
#include "log/log.h"

/* For a part's @booting_end, while the kernel is still booting in the last line so far. */
#define STILL_BOOTING SIZE_MAX

static struct kmapx_log_part *last_part(const struct kmapx_log *log)
{
	return &log->parts.at[log->parts.count - 1];
}

/* Leaves @boot with the user's offset, or with none. */
static void reset_offset(const struct kmapx_log *log, struct kmapx_boot *boot)
{
	boot->offset = log->given_offset ? *log->given_offset : 0;
	boot->offset_source = log->given_offset ? KMAPX_OFFSET_GIVEN : KMAPX_OFFSET_NONE;
}

static void start_boot(struct kmapx_log *log, size_t line)
{
	struct kmapx_log_part part = { .boot.now = log->now, .boot.first_line = line };

	reset_offset(log, &part.boot);
	xarray_push(&log->parts, part);
	log->nr_boots++;
	log->release[0] = '\0';
}

void kmapx_log_init(struct kmapx_log *log, const struct kmapx_view *now,
		    const uint64_t *given_offset, bool is_boot_chosen)
{
	*log = (struct kmapx_log){
		.now = now,
		.given_offset = given_offset,
		.is_boot_chosen = is_boot_chosen,
	};
	start_boot(log, 0);
}

void kmapx_log_deinit(struct kmapx_log *log)
{
	for (size_t i = 0; i < log->parts.count; i++)
		kmapx_boot_deinit(&log->parts.at[i].boot);
	free(log->parts.at);
	free(log->user_stacks.at);
}

void kmapx_log_renew(struct kmapx_log *log)
{
	for (size_t i = 0; i < log->parts.count; i++)
		kmapx_boot_renew(&log->parts.at[i].boot);
}

/*
 * A panic prints its offset last. What follows may be more of the same boot, or the next report
 * in a collection, so the offset holds only until something says otherwise.
 */
static void end_panic(struct kmapx_log *log, size_t line)
{
	const struct kmapx_boot *before = &last_part(log)->boot;
	struct kmapx_log_part part = {
		.is_after_panic = true,
		.boot.now = log->now,
		.boot.first_line = line + 1,
		.boot.offset = before->offset,
		.boot.offset_source = before->offset_source,
		.boot.offset_line = before->offset_line,
		.boot.modules_have_moved = before->modules_have_moved,
	};

	if (part.boot.offset_source == KMAPX_OFFSET_STATED)
		part.boot.offset_source = KMAPX_OFFSET_LIKELY;
	xarray_push(&log->parts, part);
}

/* Whether @line needs a new part. After a panic, the part for the next report is there already. */
static bool starts_new_part(const struct kmapx_log *log, const struct kmapx_log_line *line)
{
	const struct kmapx_log_part *part = last_part(log);

	if (line->clock_restarts)
		return true;
	if (line->starts_boot)
		return part->boot.has_begun || part->is_after_panic;
	if (part->is_after_panic || !line->release[0] || !log->release[0])
		return false;
	return strcmp(line->release, log->release) != 0;
}

static void learn_boundary(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	struct kmapx_log_part *part = last_part(log);
	bool is_next_report = part->is_after_panic && line->release[0] && log->has_report;

	if (starts_new_part(log, line)) {
		start_boot(log, line->number);
		return;
	}
	if (line->starts_boot)
		part->banner_line = line->number;
	if (is_next_report) {
		part->is_after_panic = false;
		log->nr_boots++;
		if (part->boot.offset_line < part->boot.first_line)
			reset_offset(log, &part->boot);
	}
}

/*
 * bpftrace prints user space's stacks just like the kernel's, and both have a "memcpy". But the
 * kernel's ends in its own entry code.
 */
static bool is_user_stack(const struct kmapx_stack *stack)
{
	return stack->ends_unknown && stack->nr_unknown >= stack->nr_known;
}

/* Whether @line holds only an address, or only a frame as bpftrace prints it. */
static bool is_stack_entry(const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention = line->mentions.at;
	struct kmapx_oops_frame frame;

	if (line->mentions.count != 1 || mention->end != line->text.count ||
	    mention->start != strspn(line->text.at, " "))
		return false;
	return !mention->frame ||
	       (kmapx_oops_frame_parse(mention->frame, &frame) && frame.is_decimal);
}

static void learn_stack(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention = line->mentions.at;
	struct kmapx_stack *stack = &log->stack;

	if (!is_stack_entry(line)) {
		if (is_user_stack(stack))
			xarray_push(&log->user_stacks, *stack);
		*stack = (struct kmapx_stack){ 0 };
		return;
	}
	if (!stack->first_line) {
		/* A list of bare addresses is no stack. */
		if (!mention->frame)
			return;
		stack->first_line = line->number;
	}
	stack->last_line = line->number;
	if (mention->frame)
		stack->ends_unknown = !kmapx_mention_is_known(mention, log->now);
	else
		stack->ends_unknown = !(mention->address >> (log->now->snap->kernel.bits - 1));
	if (stack->ends_unknown)
		stack->nr_unknown++;
	else
		stack->nr_known++;
}

/*
 * The idle task is the booting one if the text has the boot's start and yet no word of freeing, or
 * if the clock has not reached a second.
 */
static bool shows_booting(const struct kmapx_log_part *part, const struct kmapx_log_line *line)
{
	bool is_first_second = line->stamp.kind == KMAPX_STAMP_PRINTK && !line->seconds;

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
	if (line->starts_boot && line->release[0])
		part->has_start = true;
}

void kmapx_log_learn(struct kmapx_log *log, const struct kmapx_log_line *line,
		     const struct kmapx_moments *moments)
{
	learn_boundary(log, line);
	kmapx_boot_learn(&last_part(log)->boot, line, moments);
	learn_stack(log, line);
	learn_stage(last_part(log), line);
	if (line->release[0]) {
		memcpy(log->release, line->release, sizeof(log->release));
		log->has_report = !line->starts_boot;
	}
	if (line->has_kaslr)
		end_panic(log, line->number);
}

static bool is_in_user_stack(const struct kmapx_log *log, size_t line)
{
	size_t i;

	if (line >= log->stack.first_line && line <= log->stack.last_line)
		return is_user_stack(&log->stack);
	kmapx_array_bisect(i, &log->user_stacks, log->user_stacks.at[i].last_line < line);
	return i < log->user_stacks.count && log->user_stacks.at[i].first_line <= line;
}

/* For a part that doesn't contradict the snapshot. */
static enum kmapx_trust trust_in(const struct kmapx_log *log, const struct kmapx_log_part *part)
{
	if (part->boot.offset_source >= KMAPX_OFFSET_LIKELY)
		return KMAPX_PLACED;
	if (part->boot.offset_source == KMAPX_OFFSET_UNKNOWN)
		return KMAPX_UNPLACED;
	/* Of several boots, only the last can be the running one, and any a saved one. */
	if (log->nr_boots == 1 || (log->now->snap->caps.is_running && part == last_part(log)))
		return KMAPX_ASSUMED;
	return KMAPX_UNPLACED;
}

struct kmapx_verdict kmapx_log_judge(const struct kmapx_log *log, size_t line)
{
	const struct kmapx_snapshot *snap = log->now->snap;
	const struct kmapx_log_part *part;
	struct kmapx_verdict verdict;
	bool predates_offset, is_likely_own;
	size_t nr_begun;

	/* The first part starts at line 0, so at least one has begun. */
	kmapx_array_bisect(nr_begun, &log->parts, log->parts.at[nr_begun].boot.first_line <= line);
	part = &log->parts.at[nr_begun - 1];
	verdict.boot = &part->boot;
	verdict.finding = kmapx_boot_contradiction(&part->boot, kmapx_core(snap));
	if (!verdict.finding && part->is_after_panic)
		verdict.finding = kmapx_boot_contradiction(&part[-1].boot, kmapx_core(snap));
	verdict.trust = verdict.finding ? KMAPX_CONTRADICTED : trust_in(log, part);

	predates_offset = line < part->banner_line && part->boot.offset && !log->given_offset;
	verdict.is_foreign = predates_offset || is_in_user_stack(log, line);
	verdict.is_booting = line < part->booting_end;

	/* Modules move by themselves, so any sign of another boot leaves them to their evidence. */
	verdict.may_be_same_boot = verdict.trust >= KMAPX_ASSUMED && !part->boot.offset &&
				   !part->boot.modules_have_moved;
	is_likely_own = verdict.trust == KMAPX_ASSUMED || snap->caps.is_running ||
			log->is_boot_chosen || part->boot.offset_source == KMAPX_OFFSET_GIVEN;
	/* Without KASLR every boot has the core in one place, which says nothing of its modules. */
	verdict.is_same_boot = verdict.may_be_same_boot &&
			       (is_likely_own || kmapx_kaslr_has_moved(snap));
	return verdict;
}
