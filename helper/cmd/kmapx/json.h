/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names in JSON, which is printed a piece at a time. */
#ifndef KMAPX_JSON_H
#define KMAPX_JSON_H

/* As a string, escaped as in the tables' JSON; NULL is null. */
void json_print_name(const char *name, unsigned int escape);

#endif
