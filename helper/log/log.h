/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names the kernel addresses in a log or a trace, as docs/methods.md describes. The text may be of
 * another boot or build than the snapshot, or of several. Each line goes through these steps:
 *
 * 1. Read. kmapx_log_line_read(), in line.h, finds its timestamp, its mentions of addresses and
 *    frames, and what it says of its kernel.
 * 2. Date. kmapx_moments_views(), in moments.h, finds the states of the kernel that the timestamp
 *    may mean. Each is a view, which view.h can search.
 * 3. Learn. kmapx_log_learn() finds which of the text's boots the line is in, and adds it to that
 *    boot's evidence: whether the build is the snapshot's, and where KASLR put things.
 * 4. Judge. kmapx_log_judge() says from that evidence how far the snapshot holds for the line.
 * 5. Note. kmapx_notes_choose() picks the symbols for each mention.
 *
 * Evidence often comes late: a panic prints its offset last. So the caller takes as many lines as
 * it can through steps 1 to 3, and then takes them again through steps 1, 2, 4 and 5. Each time,
 * step 1 is a few lines ahead of the rest: see batch.h.
 */
#ifndef KMAPX_LOG_LOG_H
#define KMAPX_LOG_LOG_H

#include "log/hash_index.h"
#include "log/moments.h"

/*
 * Where the kernel lay in another boot: kaslr.c. An offset is an address in that boot, less the
 * snapshot's address for the same thing. It wraps if it is negative.
 */

/* 64-bit kernels move by multiples of the first, but arm64 under EFI of the second. */
#define KMAPX_KASLR_STEP ((uint64_t)2 << 20)
#define KMAPX_KASLR_STEP_MIN ((uint64_t)64 << 10)
/* KASLR moves the core and each module by whole pages, so these bits of an address never change. */
#define KMAPX_PAGE_BITS_MASK ((uint64_t)0xfff)

static inline bool kmapx_is_whole_pages(uint64_t offset)
{
	return !(offset & KMAPX_PAGE_BITS_MASK);
}

struct kmapx_offset_text {
	char text[24];
};

/* Such as "0x1e00000" or "-0x200000". */
struct kmapx_offset_text kmapx_kaslr_format(uint64_t offset);
/* Returns whether @text is a hex number, with or without a sign. */
bool kmapx_kaslr_parse(const char *text, uint64_t *offset);

/* Whether the core is not where such kernels are linked, so that no other boot has it there. */
bool kmapx_kaslr_has_moved(const struct kmapx_snapshot *snap);
/* Whether @snap has only the link-time addresses of a kernel that KASLR moves: a System.map's. */
bool kmapx_kaslr_is_unplaced_map(const struct kmapx_snapshot *snap);
/* The core's offset in the @other boot. Returns false, and 0, if @snap's slide can't be told. */
bool kmapx_kaslr_offset(const struct kmapx_snapshot *snap, struct kmapx_kaslr other,
			uint64_t *offset);
/* The least by which @snap's core can move. */
uint64_t kmapx_kaslr_step(const struct kmapx_snapshot *snap);
/* Whether any boot could have at @to what @snap has at @from. @to may be hashed, or a user's. */
bool kmapx_kaslr_can_move(const struct kmapx_snapshot *snap, uint64_t from, uint64_t to);

/* Where one of a module's regions lay. Since Linux 6.4 each is placed by itself. */
struct kmapx_placement {
	const struct kmapx_region *region;
	uint64_t offset;
	/* The module was loaded more than once, at different addresses. */
	bool is_ambiguous;
};

/* All zeros is empty. Its members are private to kaslr.c. */
struct kmapx_placements {
	KMAPX_ARRAY(struct kmapx_placement) list;
	struct kmapx_hash_index by_region, by_block;
	/* The sizes of the blocks in @by_block, each of which is one bit. */
	uint64_t block_sizes;
};

/* Adds @placement. If its region has another offset already, that becomes ambiguous. */
void kmapx_placements_add(struct kmapx_placements *placements, struct kmapx_placement placement);
/* Returns NULL if @region has not been placed. */
struct kmapx_placement *kmapx_placements_find(const struct kmapx_placements *placements,
					      const struct kmapx_region *region);
/* Takes each placement that a search finds. Returns whether the search should go on. */
typedef bool kmapx_placement_fn(const struct kmapx_placement *placement, void *data);
/* Calls @visit for each region that lay at @address in the other boot. */
void kmapx_placements_visit(const struct kmapx_placements *placements, uint64_t address,
			    kmapx_placement_fn *visit, void *data);
/* Moves to the later snapshot @snap, and drops the regions that it no longer has. */
void kmapx_placements_renew(struct kmapx_placements *placements, const struct kmapx_snapshot *snap);
void kmapx_placements_deinit(struct kmapx_placements *placements);

/* The owner in @snap that has @old's name and is the same build, or NULL. */
static inline const struct kmapx_owner *kmapx_same_build(const struct kmapx_snapshot *snap,
							 const struct kmapx_owner *old)
{
	const struct kmapx_owner *owner = kmapx_owner_find(snap, old->type, old->name);

	if (!owner || kmapx_build_ids_differ(&owner->build_id, &old->build_id))
		return NULL;
	return owner;
}

/* What a text shows of one boot: boot.c. */

/* The first line that showed something, and a message about it. @text is NULL if none has. */
struct kmapx_finding {
	size_t line;
	char *text;
};

/* Whether the text's core, or one of its modules, is the same build as the snapshot's. */
struct kmapx_build_evidence {
	const struct kmapx_owner *owner;
	/* A contradiction settles that it isn't, and the same build-id outweighs any sizes. */
	struct kmapx_finding contradiction;
	bool has_same_id;
	/* A line may be cut or garbled, so frames' sizes are weighed. */
	size_t nr_matches, nr_mismatches;
	struct kmapx_finding size_mismatch;
};

/* A later source overrules an earlier one. */
enum kmapx_offset_source {
	KMAPX_OFFSET_NONE,
	/* The core has moved, and the snapshot doesn't show how far. */
	KMAPX_OFFSET_UNKNOWN,
	/* From the panic before, a name with no offset, or an address that may be a frame's. */
	KMAPX_OFFSET_LIKELY,
	/* From "Kernel Offset:", an address beside its frame, or the snapshot's own boot id. */
	KMAPX_OFFSET_STATED,
	/* From --offset. */
	KMAPX_OFFSET_GIVEN,
};

struct kmapx_boot {
	/* Shows the snapshot that the text is compared with. */
	const struct kmapx_view *now;
	/* @last_line is the one that is being learnt. */
	size_t first_line, last_line;
	/* The boot has had a frame or a release, unlike what a boot loader prints. */
	bool has_begun;

	struct kmapx_build_evidence core;
	KMAPX_ARRAY(struct kmapx_build_evidence) modules;
	struct kmapx_hash_index modules_by_name;

	/* The core's offset, and the line that showed it. */
	uint64_t offset;
	enum kmapx_offset_source offset_source;
	size_t offset_line;
	/* An address in the snapshot's code, beside another name. An offset may yet explain it. */
	struct kmapx_finding name_conflict;

	struct kmapx_placements placements;
	bool modules_have_moved;
};

/* Adds @line to the evidence. @moments has been chosen for @line. */
void kmapx_boot_learn(struct kmapx_boot *boot, const struct kmapx_log_line *line,
		      struct kmapx_moments *moments);
/* Learns from line number @line that the boot is the snapshot's own. */
void kmapx_boot_learn_unmoved(struct kmapx_boot *boot, size_t line);
/* Why the text can't be of the snapshot's @owner, or NULL. */
const struct kmapx_finding *kmapx_boot_contradiction(const struct kmapx_boot *boot,
						     const struct kmapx_owner *owner);
/* Moves to the view's later snapshot. What was learnt of a module that has gone is lost. */
void kmapx_boot_renew(struct kmapx_boot *boot);
void kmapx_boot_deinit(struct kmapx_boot *boot);

/* Which of a text's stacks are user space's: stacks.c. */

/* A run of lines that each hold only a frame as bpftrace prints it, or only an address. */
struct kmapx_stack {
	size_t first_line, last_line;
	/* How many of the lines the snapshot's kernel could have, and couldn't. */
	size_t nr_known, nr_unknown;
	bool ends_unknown;
};

/* All zeros is ready for a text's first line. The caller frees @of_user_space.at. */
struct kmapx_stacks {
	KMAPX_ARRAY(struct kmapx_stack) of_user_space;
	/* The stack that the last line was in. All zeros if it was in none. */
	struct kmapx_stack current;
};

void kmapx_stacks_learn(struct kmapx_stacks *stacks, const struct kmapx_log_line *line,
			const struct kmapx_view *now, struct kmapx_moments *moments);
bool kmapx_stacks_is_user_line(const struct kmapx_stacks *stacks, size_t line);

/* Which lines make up one JSON record: records.c. */

struct kmapx_late_stamp {
	size_t line;
	struct kmapx_stamp stamp;
};

/* All zeros is ready for a text's first line. The caller frees @late.at. */
struct kmapx_records {
	/* Where the last line's record starts, and its message if that lacks a time; or 0. */
	size_t first_line, message_line;
	/* The times that came after their messages. The first @nr_used have been given to those. */
	KMAPX_ARRAY(struct kmapx_late_stamp) late;
	size_t nr_used;
};

void kmapx_records_learn(struct kmapx_records *records, const struct kmapx_log_line *line);
/* Gives @line any time that was learnt after it. Call this for each line in turn. */
void kmapx_records_complete(struct kmapx_records *records, struct kmapx_log_line *line);

/* Which of pstore's parts belong together: pstore.c. */

struct kmapx_pstore_dump {
	struct kmapx_pstore_header last;
	enum {
		KMAPX_ORDER_UNKNOWN,
		KMAPX_NEWEST_FIRST,
		KMAPX_OLDEST_FIRST,
	} order;
	/* The times of the last part's lines, and those that the parts before leave for it. */
	struct kmapx_period seen, allowed;
	/* For the caller: which of the text's boots the dump is of. */
	size_t boot;
};

/* All zeros is ready for a text's first line. */
struct kmapx_pstore {
	/* The latest dump of each count. No boot's dumps take turns further apart than this. */
	struct kmapx_pstore_dump dumps[8];
	/* The dump that the last line was in, or NULL. */
	struct kmapx_pstore_dump *current;
};

/* Makes @header's dump the current one. Returns whether that has had a part before. */
bool kmapx_pstore_start_part(struct kmapx_pstore *pstore, const struct kmapx_pstore_header *header);
/* Takes the time of a line in the current dump. Returns false if the dump can't have that line. */
bool kmapx_pstore_add_time(struct kmapx_pstore *pstore, uint64_t ns);
/* Ends the current dump, if there is one. */
void kmapx_pstore_leave(struct kmapx_pstore *pstore);

/* What a whole text shows: which boot each line is of, and how far the snapshot holds: log.c. */

/* How a boot is known not to be the snapshot's. */
enum kmapx_other_boot {
	KMAPX_NOT_OTHER,
	KMAPX_OTHER_BY_ID,
	KMAPX_OTHER_BY_EARLIER_DATE,
	KMAPX_OTHER_BY_LATER_DATE,
	/* The snapshot is the running kernel's, and the boot has ended. */
	KMAPX_OTHER_BY_PSTORE,
};

/* One of a text's boots, or what follows a panic. */
struct kmapx_log_boot {
	struct kmapx_boot evidence;
	/* journalctl's id for the boot, or "". It @is_own if it is the snapshot's. */
	char id[KMAPX_BOOT_ID_DIGITS + 1];
	bool is_own;
	enum kmapx_other_boot other;
	enum kmapx_dating dating;
	/* The whole seconds of the boot's last kernel timestamp. */
	uint64_t seconds;
	/* The lines follow the panic of the boot at index @panic, and so far may be more of it. */
	bool is_after_panic;
	size_t panic;
};

/* A run of lines that are of one boot, and in order. */
struct kmapx_log_part {
	size_t first_line;
	/* An index into the log's boots. */
	size_t boot;
	bool has_mentions;
	/* The part starts with a heading and has had no timestamp, so the first may be any. */
	bool awaits_clock;
	/* Where the kernel announced itself, or 0. A few of its lines may come before. */
	size_t banner_line;
	/* The core had its init code in the lines before this one. */
	size_t booting_end;
	/* The part has had "Linux version", and "Freeing unused kernel". */
	bool has_start, has_freed_init;
};

/* Its members are private to log.c. It must not be moved. */
struct kmapx_log {
	const struct kmapx_view *now;
	const uint64_t *given_offset;
	bool is_boot_chosen, is_table_of_no_boot;
	KMAPX_ARRAY(struct kmapx_log_boot) boots;
	KMAPX_ARRAY(struct kmapx_log_part) parts;
	/* How many boots there surely are, and how many of those their dates rule out. */
	size_t nr_boots, nr_ruled_out;
	bool has_own_boot;
	/* The index of the last boot that is dated since the snapshot's began, if any. */
	size_t last_fitting_boot;
	/* The last release that was named, and whether that was in the heading of a report. */
	char release[KMAPX_RELEASE_SIZE];
	bool has_report;
	struct kmapx_pstore pstore;
	struct kmapx_records records;
	struct kmapx_stacks stacks;
};

enum kmapx_trust {
	/* The text is of another kernel. */
	KMAPX_CONTRADICTED,
	/* The core has moved by an amount that is not known, or may have. */
	KMAPX_UNPLACED,
	/* Nothing shows whether the text is of the snapshot's boot. */
	KMAPX_ASSUMED,
	/* The core's offset is known. */
	KMAPX_PLACED,
};

/* How far the snapshot can be believed for one line. */
struct kmapx_verdict {
	enum kmapx_trust trust;
	/* The reason for KMAPX_CONTRADICTED. */
	const struct kmapx_finding *finding;
	const struct kmapx_boot *boot;
	enum kmapx_other_boot other;
	/*
	 * No boot need have had the snapshot's addresses, so only a frame's name leads to a note.
	 */
	bool needs_offset;
	/* The line is user space's, or comes before the boot that the offset is for. */
	bool is_foreign;
	/* The line was written before the core's init code was freed. */
	bool is_booting;
	/* Nothing shows that the modules lay elsewhere than in the snapshot's boot. */
	bool may_be_same_boot;
	/* There is also a reason to believe that they didn't. */
	bool is_same_boot;
};

/* @now shows the snapshot. @given_offset is the user's offset for the core, or NULL. */
void kmapx_log_init(struct kmapx_log *log, const struct kmapx_view *now,
		    const uint64_t *given_offset, bool is_boot_chosen);
void kmapx_log_deinit(struct kmapx_log *log);
/* @moments has its snapshot if @line has a date, and has been chosen if it has mentions. */
void kmapx_log_learn(struct kmapx_log *log, const struct kmapx_log_line *line,
		     struct kmapx_moments *moments);
/* For a line that has been learnt, or a later one. The verdict holds until more is learnt. */
struct kmapx_verdict kmapx_log_judge(const struct kmapx_log *log, size_t line);
/* Call this when the view shows a later snapshot, and while the one before is still there. */
void kmapx_log_renew(struct kmapx_log *log);

/* What can be said of a line's mentions, given all that the text has shown: notes.c. */

/*
 * A mention that can mean several symbols has a note for each, one after another. Beside those, a
 * symbol with no name stands for a candidate that is unknown, and may not even have an owner.
 */
struct kmapx_note {
	const struct kmapx_mention *mention;
	struct kmapx_symbol symbol;
	/* In the text's boot. 0 for a frame that only its module's file explains. */
	uint64_t address;
	/* From the symbol's start. A frame's may be past its end, in padding. */
	uint64_t offset;
	/* If set, this event left the address empty, and @symbol, which may have no name, went. */
	const struct kmapx_event *freed;
};

/* Returns a note with no symbol. For an initializer of this size, gcc emits a slow "rep stos". */
static inline struct kmapx_note kmapx_note_start(const struct kmapx_mention *mention,
						 uint64_t address)
{
	struct kmapx_note note;

	note.mention = mention;
	note.symbol = (struct kmapx_symbol){ 0 };
	note.address = address;
	note.offset = 0;
	note.freed = NULL;
	return note;
}

/* What a line's notes rest on, and why some are left out. */
struct kmapx_caveats {
	/* A note holds only if the text is of the snapshot's boot, which nothing shows. */
	bool assumes_boot;
	/* A note in a module was left out, though the text may be of the snapshot's boot. */
	bool omits_unplaced_module;
	/* A bare address got no note, for want of the core's offset. */
	bool omits_unplaced_address;
	/* A note was left out, because the text has another build of this module. */
	const struct kmapx_owner *other_build;
	/* A bare address may be this module's, but the history doesn't show that it was there. */
	const struct kmapx_owner *assumed_module;
	/* A frame is in this module, which the history doesn't have at the line's time. */
	const struct kmapx_owner *absent_module;
};

/* The caller sets the first five members, zeroes the rest, and at the end deinits it. */
struct kmapx_notes {
	const struct kmapx_view *now;
	/* Chosen for the line. */
	struct kmapx_moments *moments;
	/* From kmapx_snapshot_booting(). Needed only for a verdict that the kernel was booting. */
	const struct kmapx_snapshot *booting;
	/* Two builds of a module get a note each, as their source lines may differ. */
	bool tells_builds_apart;
	/* NULL unless the snapshot is an image's. */
	struct kmapx_ko_files *ko_files;

	struct kmapx_verdict verdict;
	KMAPX_ARRAY(struct kmapx_note) list;
	struct kmapx_caveats caveats;
	/* Private to notes.c: the addresses that the line's frames stand for. */
	struct kmapx_hash_index framed;
};

/* Replaces @notes with those for @line. */
void kmapx_notes_choose(struct kmapx_notes *notes, const struct kmapx_verdict *verdict,
			const struct kmapx_log_line *line);
void kmapx_notes_deinit(struct kmapx_notes *notes);

/* The rest is shared by notes.c and period_notes.c. */

/* Adds @mention's notes for one state of the kernel. */
void kmapx_notes_add_in(struct kmapx_notes *notes, const struct kmapx_view *view,
			const struct kmapx_mention *mention);
/* For a line of the snapshot's own boot: adds @mention's notes for each state in its period. */
void kmapx_notes_add_in_period(struct kmapx_notes *notes, const struct kmapx_mention *mention);
/* Of the notes from @first on, keeps only those for which @is_wanted holds. */
void kmapx_notes_filter(struct kmapx_notes *notes, size_t first,
			bool (*is_wanted)(const struct kmapx_note *note));

#endif
