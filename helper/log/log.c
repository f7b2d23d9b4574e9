// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits a text into boots and stacks, and judges each line by the boot that it is in. */
#include "log/log.h"

static struct kmapx_log_part *last_part(const struct kmapx_log *log)
{
	return &log->parts.at[log->parts.count - 1];
}

static void forget_offset(const struct kmapx_log *log, struct kmapx_boot *boot)
{
	boot->offset = log->offset ? *log->offset : 0;
	boot->offset_source = log->offset ? KMAPX_OFFSET_GIVEN : KMAPX_OFFSET_NONE;
}

static int start_boot(struct kmapx_log *log, size_t line)
{
	struct kmapx_log_part part = { .boot.first_line = line };

	forget_offset(log, &part.boot);
	log->nr_boots++;
	return kmapx_array_push(&log->parts, part);
}

int kmapx_log_init(struct kmapx_log *log, const struct kmapx_snapshot *snap, const uint64_t *offset,
		   bool is_boot_chosen)
{
	*log = (struct kmapx_log){ .snap = snap,
				   .offset = offset,
				   .is_boot_chosen = is_boot_chosen };
	return start_boot(log, 0);
}

/*
 * A panic prints its offset last. What follows may be more of the same boot, or the next report
 * in a collection, so the offset holds only until something says otherwise.
 */
static int end_panic(struct kmapx_log *log, size_t line)
{
	const struct kmapx_boot *before = &last_part(log)->boot;
	struct kmapx_log_part part = { .is_after_panic = true,
				       .boot = {
					       .first_line = line + 1,
					       .offset = before->offset,
					       .offset_source = before->offset_source,
					       .offset_line = before->offset_line,
					       .modules_have_moved = before->modules_have_moved } };

	if (part.boot.offset_source == KMAPX_OFFSET_STATED)
		part.boot.offset_source = KMAPX_OFFSET_LIKELY;
	return kmapx_array_push(&log->parts, part);
}

static int find_boundary(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	struct kmapx_log_part *part = last_part(log);
	bool is_other_release = line->release[0] && log->release[0] &&
				strcmp(line->release, log->release) != 0;

	if (line->clock_restarts ||
	    (line->starts_boot ? part->boot.has_begun || part->is_after_panic :
				 is_other_release && !part->is_after_panic)) {
		log->release[0] = '\0';
		return start_boot(log, line->number);
	}
	if (line->starts_boot)
		part->banner_line = line->number;
	/* Another report's heading. */
	if (part->is_after_panic && line->release[0] && log->has_report) {
		part->is_after_panic = false;
		log->nr_boots++;
		if (part->boot.offset_line < part->boot.first_line)
			forget_offset(log, &part->boot);
	}
	return 0;
}

/*
 * bpftrace prints user space's stacks just like the kernel's, and both have a "memcpy". But the
 * kernel's ends in its own entry code.
 */
static bool is_user_stack(const struct kmapx_stack *stack)
{
	return stack->ends_unknown && stack->nr_unknown >= stack->nr_known;
}

static int learn_stack(struct kmapx_log *log, const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention = line->mentions.at;
	const struct kmapx_snapshot *snap = log->snap;
	struct kmapx_stack *stack = &log->stack;
	struct kmapx_oops_frame frame = { .is_decimal = true };
	bool is_entry = line->mentions.count == 1 && mention->end == line->text.count &&
			mention->start == strspn(line->text.at, " ");
	int err = 0;

	if (is_entry && mention->frame)
		kmapx_mention_frame(mention, &frame);
	if (!is_entry || !frame.is_decimal) {
		if (is_user_stack(stack))
			err = kmapx_array_push(&log->user_stacks, *stack);
		*stack = (struct kmapx_stack){ 0 };
		return err;
	}
	if (!stack->first_line && !mention->frame)
		return 0;
	stack->ends_unknown = mention->frame ? !kmapx_mention_next(mention, &frame, snap,
								   &(struct kmapx_symbol){ 0 }) :
					       !(mention->address >> (snap->kernel.bits - 1));
	stack->nr_unknown += stack->ends_unknown;
	stack->nr_known += !stack->ends_unknown;
	stack->first_line = stack->first_line ? stack->first_line : line->number;
	stack->last_line = line->number;
	return 0;
}

/*
 * The idle task is the booting one if the text has the boot's start and yet no word of freeing, or
 * if the clock has not reached a second.
 */
static void learn_stage(struct kmapx_log_part *part, const struct kmapx_log_line *line)
{
	bool is_early = part->has_start ||
			(line->stamp.kind == KMAPX_STAMP_PRINTK && !line->seconds);

	part->has_start |= line->starts_boot && line->release[0];
	if (part->has_freed_init || !line->stage)
		return;
	part->has_freed_init = line->stage == KMAPX_STAGE_INIT_FREED;
	if (line->stage == KMAPX_STAGE_BOOTING ||
	    (line->stage == KMAPX_STAGE_IDLE_TASK && is_early))
		part->booting_end = SIZE_MAX;
	else if (part->has_freed_init || part->booting_end == SIZE_MAX)
		part->booting_end = line->number;
}

int kmapx_log_learn(struct kmapx_log *log, const struct kmapx_log_line *line,
		    const struct kmapx_moments *moments)
{
	if (find_boundary(log, line) ||
	    kmapx_boot_learn(&last_part(log)->boot, log->snap, moments, line) ||
	    learn_stack(log, line))
		return -ENOMEM;
	learn_stage(last_part(log), line);
	if (line->release[0]) {
		memcpy(log->release, line->release, sizeof(log->release));
		log->has_report = !line->starts_boot;
	}
	return line->has_kaslr ? end_panic(log, line->number) : 0;
}

static int compare_line_with_stack(const void *key, const void *element)
{
	const struct kmapx_stack *stack = element;
	size_t line = *(const size_t *)key;

	return (line > stack->last_line) - (line < stack->first_line);
}

static const struct kmapx_log_part *part_of(const struct kmapx_log *log, size_t line)
{
	size_t count;

	/* The first starts at line 0. */
	kmapx_array_bisect(count, &log->parts, log->parts.at[count].boot.first_line <= line);
	return &log->parts.at[count - 1];
}

static bool is_in_user_stack(const struct kmapx_log *log, size_t line)
{
	if (compare_line_with_stack(&line, &log->stack) == 0)
		return is_user_stack(&log->stack);
	return log->user_stacks.count && bsearch(&line, log->user_stacks.at, log->user_stacks.count,
						 sizeof(log->stack), compare_line_with_stack);
}

struct kmapx_verdict kmapx_log_judge(const struct kmapx_log *log, size_t line)
{
	const struct kmapx_log_part *part = part_of(log, line);
	const struct kmapx_snapshot *snap = log->snap;
	struct kmapx_verdict verdict = {
		.boot = &part->boot,
		.finding = kmapx_boot_contradiction(&part->boot, kmapx_core(snap)),
		.is_foreign = is_in_user_stack(log, line) ||
			      (line < part->banner_line && part->boot.offset && !log->offset),
		.is_booting = line < part->booting_end,
		.is_likely_own = snap->caps.is_running || log->is_boot_chosen,
	};

	if (!verdict.finding && part->is_after_panic)
		verdict.finding = kmapx_boot_contradiction(&part[-1].boot, kmapx_core(snap));
	if (verdict.finding)
		verdict.trust = KMAPX_CONTRADICTED;
	else if (part->boot.offset_source >= KMAPX_OFFSET_LIKELY)
		verdict.trust = KMAPX_PLACED;
	/* Of several boots, only the last can be the running one, and any a saved one. */
	else if (part->boot.offset_source == KMAPX_OFFSET_NONE &&
		 (log->nr_boots == 1 || (snap->caps.is_running && part == last_part(log))))
		verdict.trust = KMAPX_ASSUMED;
	else
		verdict.trust = KMAPX_UNPLACED;
	return verdict;
}

void kmapx_log_renew(struct kmapx_log *log, const struct kmapx_snapshot *snap)
{
	log->snap = snap;
	for (size_t i = 0; i < log->parts.count; i++)
		kmapx_boot_renew(&log->parts.at[i].boot, snap);
}

void kmapx_log_deinit(struct kmapx_log *log)
{
	for (size_t i = 0; i < log->parts.count; i++)
		kmapx_boot_deinit(&log->parts.at[i].boot);
	free(log->parts.at);
	free(log->user_stacks.at);
}
