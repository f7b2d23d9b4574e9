// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "answer.h"
#include "json.h"
#include "style.h"

static bool is_alias(const struct kmapx_place *place, const struct kmapx_symbol *symbol,
		     uint64_t address)
{
	return symbol != place->symbol && kmapx_symbol_holds(symbol, address);
}

static void print_hint(const struct kmapx_map *map, uint64_t address,
		       const struct kmapx_place *place)
{
	style_print(STYLE_BAD, " unknown");
	if (!place->region)
		return;
	fputs(map->kernel.bounds_only ? " (perhaps in " : " (in ", stdout);
	style_print_owner(place->region->owner);
	if (place->nearest) {
		printf(", 0x%" PRIx64 " after the start of ", address - place->nearest->address);
		style_print_name(place->nearest->name);
	}
	putchar(')');
}

void answer_print_text(const struct kmapx_map *map, uint64_t address,
		       const struct kmapx_place *place)
{
	const struct kmapx_symbol *symbol = place->symbol, *alias;
	const char *separator = " aliases=";

	style_print_hex(address, map->kernel.bits / 4);
	if (!symbol) {
		print_hint(map, address, place);
		putchar('\n');
		return;
	}
	putchar_unlocked(' ');
	style_print_symbol(symbol, address);
	putchar_unlocked(' ');
	style_print_owner(kmapx_symbol_owner(map, symbol));
	style_print_notes(map, symbol);
	kmapx_array_for_each(alias, &place->aliases) {
		if (!is_alias(place, alias, address))
			continue;
		fputs_unlocked(separator, stdout);
		style_print_name(alias->name);
		separator = ",";
	}
	putchar_unlocked('\n');
}

static void print_json_name(const char *key, const struct kmapx_symbol *symbol)
{
	char *plain = symbol ? style_demangled(symbol->name) : NULL;

	fputs(key, stdout);
	json_print_name(plain || !symbol ? plain : symbol->name, 0);
	free(plain);
}

void answer_print_json(const struct kmapx_map *map, const char *query, uint64_t address,
		       const struct kmapx_place *place)
{
	const struct kmapx_symbol *symbol = place->symbol, *alias;
	const struct kmapx_owner *owner = symbol	? kmapx_symbol_owner(map, symbol) :
					  place->region ? place->region->owner :
							  NULL;
	const char *separator = "";

	fputs("{\"query\":", stdout);
	json_print_name(query, 0);
	printf(",\"address\":\"0x%0*" PRIx64 "\",\"owner\":", (int)map->kernel.bits / 4, address);
	json_print_name(owner ? owner->name : NULL, owner ? kmapx_owner_escape(owner) : 0);
	print_json_name(",\"name\":", symbol);
	if (!symbol) {
		print_json_name(",\"nearest\":", place->nearest);
		putchar('}');
		return;
	}
	printf(",\"offset\":%" PRIu64 ",\"size\":%" PRIu64 ",\"basis\":\"%s\",\"kind\":",
	       address - symbol->address, symbol->size, kmapx_map_word_text(map, symbol->basis));
	json_print_name(kmapx_map_word_text(map, symbol->kind), 0);
	fputs(",\"aliases\":[", stdout);
	kmapx_array_for_each(alias, &place->aliases) {
		if (is_alias(place, alias, address)) {
			print_json_name(separator, alias);
			separator = ",";
		}
	}
	fputs("]}", stdout);
}
