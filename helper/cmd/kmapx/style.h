/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How names are printed: in colour or not, demangled or not, or as JSON. */
#ifndef KMAPX_KMAPX_STYLE_H
#define KMAPX_KMAPX_STYLE_H

#include "cli.h"
#include "format/escape.h"
#include "model/history.h"

/* A terminal's colours: yellow, green, red, and back to its own. */
#define STYLE_GUESS "\033[33m"
#define STYLE_GOOD "\033[32m"
#define STYLE_BAD "\033[31m"
#define STYLE_PLAIN "\033[0m"

/* --color and --demangle. */
extern const struct cli_option style_options[];
extern bool style_demangle;

/* Whether to print colours. Exits if --color has a bad value. */
bool style_has_color(void);
/* Prints @text in @color, if colours are in use. */
void style_print(const char *color, const char *text);
/* With --demangle, returns a Rust name as its source has it, to free(). Otherwise NULL. */
char *style_demangled(const char *name);
/* Prints @name demangled if that is wanted, and escaped for a terminal. */
void style_print_name(const char *name);
void style_print_owner(const struct kmapx_owner *owner);
/* Prints "0x" and at least @digits digits. printf() would take most of a bulk lookup's time. */
void style_print_hex(uint64_t value, unsigned int digits);
/* Prints "name+0xOFFSET/0xSIZE". */
void style_print_symbol(const struct kmapx_symbol *symbol, uint64_t address);
/* Prints " inexact=BASIS" and " kind=KIND", where they apply. */
void style_print_notes(const struct kmapx_symbol *symbol);
/* Prints a phrase such as "unloaded at 12.345678", for an @event that freed memory. */
void style_print_end(const struct kmapx_event *event);

/* Prints @name as a JSON string, escaped as in the tables' JSON. NULL prints null. */
void json_print_name(const char *name, unsigned int escape);
/* Prints @prefix, and then a symbol's @name, demangled if that is wanted. NULL prints null. */
void json_print_symbol_name(const char *prefix, const char *name);

#endif
