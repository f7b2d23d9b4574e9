// SPDX-License-Identifier: GPL-2.0-or-later
#define SPIN(name) kxt_b_##name
#include "spin.h"
