/* SPDX-License-Identifier: MIT */
#include "fabric_policy/ledger.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

static char dir[] = "/tmp/fabric-policy-unit.XXXXXX";

static struct ledger opened(struct arena *arena)
{
    struct ledger ledger = LEDGER_CLOSED;

    ledger.fd =
        open(arena_printf(arena, "%s/ledger", dir), O_RDWR | O_CREAT, 0600);
    assert_true(ledger.fd >= 0);
    return ledger;
}

static struct ledger holding(struct arena *arena, const char *node,
                             int64_t contexts)
{
    struct ledger ledger = opened(arena);
    struct claim claim = {node, "hfi1_0", 7, 1, .contexts = contexts};
    struct fp_error err;

    assert_int_equal(ledger_claim(&ledger, (struct claims){&claim, 1}, &err),
                     0);
    return ledger;
}

static int64_t held(struct arena *arena)
{
    struct ledger reader = opened(arena);
    const int64_t contexts =
        claims_on(ledger_read(arena, &reader, "n1"), "hfi1_0");

    ledger_close(&reader);
    return contexts;
}

TEST(claims_on_a_node_add_up_and_end_with_their_holders)
{
    struct ledger a = holding(arena, "n1", 3);
    struct ledger b = holding(arena, "n1", 4);
    struct ledger elsewhere = holding(arena, "n2", 5);

    assert_int_equal(held(arena), 7);
    ledger_close(&a);
    assert_int_equal(held(arena), 4);
    ledger_close(&b);
    ledger_close(&elsewhere);
    assert_int_equal(held(arena), 0);
}

TEST(a_killed_holder_is_forgotten)
{
    const pid_t pid = fork();

    if (pid == 0) {
        holding(arena, "n1", 3);
        (void)raise(SIGSTOP);
    }
    waitpid(pid, NULL, WUNTRACED);
    assert_int_equal(held(arena), 3);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    assert_int_equal(held(arena), 0);
}

TEST(a_damaged_slot_is_passed_over)
{
    struct ledger a = holding(arena, "n1", 3);
    struct ledger b = holding(arena, "n1", 4);

    assert_int_equal(pwrite(a.fd, "\xff", 1, 0), 1);
    assert_int_equal(held(arena), 4);
    ledger_close(&a);
    ledger_close(&b);
}

TEST(the_wait_for_a_turn_ends)
{
    struct ledger a = opened(arena);
    struct ledger b = opened(arena);
    struct fp_error err;

    assert_int_equal(ledger_begin(&a, &err), 0);
    assert_int_equal(ledger_begin(&b, &err), -1);
    ledger_end(&a);
    assert_int_equal(ledger_begin(&b, &err), 0);
    ledger_close(&a);
    ledger_close(&b);
    assert_false(unlink(arena_printf(arena, "%s/ledger", dir)) || rmdir(dir));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(claims_on_a_node_add_up_and_end_with_their_holders),
        UNIT(a_killed_holder_is_forgotten),
        UNIT(a_damaged_slot_is_passed_over),
        UNIT(the_wait_for_a_turn_ends),
    };

    return mkdtemp(dir) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
