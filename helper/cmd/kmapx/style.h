/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How names are shown: in colour or not, demangled or not. */
#ifndef KMAPX_KMAPX_STYLE_H
#define KMAPX_KMAPX_STYLE_H

#include "cli.h"
#include "format/escape.h"
#include "model/history.h"

#define STYLE_GUESS "\033[33m"
#define STYLE_GOOD "\033[32m"
#define STYLE_BAD "\033[31m"
#define STYLE_PLAIN "\033[0m"

extern const struct cli_option style_options[];
extern bool style_demangle;

bool style_has_color(void);
/* In @color, if that is in use. */
void style_print(const char *color, const char *text);
/* With --demangle, a Rust name as its source has it, to free(). Otherwise NULL. */
char *style_demangled(const char *name);
void style_print_name(const char *name);
void style_print_owner(const struct kmapx_owner *owner);
/* "0x" and at least @digits digits. printf() would take most of a bulk lookup's time. */
void style_print_hex(uint64_t value, unsigned int digits);
/* "name+0xOFFSET/0xSIZE" */
void style_print_symbol(const struct kmapx_symbol *symbol, uint64_t address);
/* " inexact=BASIS" and " kind=KIND", where they apply. */
void style_print_notes(const struct kmapx_symbol *symbol);
/* Such as "unloaded at 12.345678", for an event that freed memory. */
void style_print_end(const struct kmapx_event *event);

/* Prints @name as a JSON string, escaped as in the tables' JSON. NULL prints null. */
void json_print_name(const char *name, unsigned int escape);

#endif
