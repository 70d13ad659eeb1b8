/* SPDX-License-Identifier: MIT */
#include "fabric_policy/balance.h"

#include <stdbool.h>

int balance_choose(const struct quotas *quotas, const int *taken, uint32_t near)
{
    bool best_is_near = false;
    int best = -1;

    for (int i = 0; i < (int)quotas->count; i++) {
        const bool is_near = (near >> i & 1) != 0;

        if (taken[i] >= quotas->of_port[i])
            continue;
        if (best < 0 || (is_near && !best_is_near)
            || (is_near == best_is_near && taken[i] < taken[best])) {
            best = i;
            best_is_near = is_near;
        }
    }
    return best;
}

int balance_take(const struct quotas *quotas, atomic_int *taken, uint32_t near)
{
    int seen[PLAN_MAX_PORTS];
    int port;

    do {
        for (size_t i = 0; i < quotas->count; i++)
            seen[i] = atomic_load(&taken[i]);
        if ((port = balance_choose(quotas, seen, near)) < 0)
            return -1;
    } while (!atomic_compare_exchange_strong(&taken[port], &seen[port],
                                             seen[port] + 1));
    return port;
}
