/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzzers share. libFuzzer supplies main(). */
#ifndef KMAPX_TESTS_FUZZ_FUZZ_H
#define KMAPX_TESTS_FUZZ_FUZZ_H

#include "debuginfo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes @data the contents of a file, and returns its path. */
const char *fuzz_file(const uint8_t *data, size_t size);
/* An empty file for output. */
int fuzz_output(void);
/* Runs every reader of the model on @snap. This overwrites the file of fuzz_file(). */
void fuzz_snapshot(struct kmapx_snapshot *snap);
/* Loads @path if it can, and then calls fuzz_snapshot(). */
void fuzz_source(const char *path);
/* Returns NULL if @path can't be loaded. */
struct kmapx_snapshot *fuzz_load(const char *path);
/* Makes .debug_frame of @snap's unwind rows, and gives it up. */
void fuzz_frames(struct kmapx_snapshot *snap, struct kmapx_unwind *rows);

#endif
