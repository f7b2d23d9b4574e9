// SPDX-License-Identifier: GPL-2.0-or-later
#define SPIN(name) kxt_a_##name
#include "spin.h"
