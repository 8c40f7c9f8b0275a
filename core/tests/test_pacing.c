/* When ticks are due, and how they read the target, on made-up clocks. */
#include "harness.h"
#include "sampler/pacer.h"
#include "sampler/pause_budget.h"
#include "sampler/policy.h"

enum { TICKS = 10000 };
static const uint64_t INTERVAL = 1000000;
static const uint64_t START = 123456789;

static void late_wake_ups_keep_the_mean_rate(void **state) {
    (void)state;
    pyu_pacer pacer = pyu_pacer_start(INTERVAL, START);
    for (int i = 0; i < TICKS; i++)
        pyu_pacer_advance(&pacer, pacer.due + INTERVAL / 4);
    assert_in_range((pacer.due - START) / TICKS, INTERVAL * 99 / 100, INTERVAL * 101 / 100);
}

static void ticks_fall_on_every_phase_of_periodic_work(void **state) {
    (void)state;
    int phases[10] = {0};
    pyu_pacer pacer = pyu_pacer_start(INTERVAL, START);
    for (int i = 0; i < TICKS; i++) {
        uint64_t now = pacer.due;
        pyu_pacer_advance(&pacer, now);
        assert_in_range(pacer.due - now, INTERVAL / 2, INTERVAL * 3 / 2);
        phases[now % INTERVAL * 10 / INTERVAL]++;
    }
    for (int i = 0; i < 10; i++)
        assert_in_range(phases[i], TICKS / 12, TICKS / 8);
}

static void no_burst_follows_a_stall(void **state) {
    (void)state;
    pyu_pacer pacer = pyu_pacer_start(INTERVAL, START);
    for (uint64_t stall = 2; stall < 1000; stall++) {
        uint64_t now = pacer.due + stall * INTERVAL;
        pyu_pacer_advance(&pacer, now);
        assert_in_range(pacer.due, now + INTERVAL / 2, now + INTERVAL * 3 / 2);
    }
}

static void pauses_do_not_count(void **state) {
    (void)state;
    pyu_pacer pacer = pyu_pacer_start(INTERVAL, START);
    uint64_t due = pacer.due;
    pyu_pacer_postpone(&pacer, 7 * INTERVAL);
    assert_int_equal(pacer.due, due + 7 * INTERVAL);
}

static void extreme_rates_tick_at_once(void **state) {
    (void)state;
    assert_in_range(pyu_pacer_start(100000 * INTERVAL, START).due, START, START + INTERVAL);
    pyu_pacer fastest = pyu_pacer_start(0, START);
    for (uint64_t now = START; now < START + 100; now++) {
        pyu_pacer_advance(&fastest, now);
        assert_true(fastest.due <= now);
    }
}

/* How many of TICKS ticks read the running target, when one such read in `period` goes wrong. */
static int running_reads_with(pyu_policy *policy, uint64_t *now, int period, bool fails) {
    int reads = 0;
    for (int i = 0; i < TICKS; i++, *now += INTERVAL) {
        if (pyu_policy_reads_running(policy, *now)) {
            bool is_wrong = ++reads % period == 0;
            pyu_policy_note_running_read(policy, is_wrong && fails, is_wrong && !fails, *now);
        }
    }
    return reads;
}

static void running_reads_last_only_while_few_fail(void **state) {
    (void)state;
    uint64_t now = START;
    pyu_policy policy = pyu_policy_start(now);
    assert_false(pyu_policy_reads_running(&policy, now));
    assert_in_range(running_reads_with(&policy, &now, 200, true), TICKS * 99 / 100, TICKS);
    assert_in_range(running_reads_with(&policy, &now, 10, true), 1, TICKS / 20);
    assert_in_range(running_reads_with(&policy, &now, TICKS, true), TICKS / 10, TICKS);
    assert_true(pyu_policy_reads_running(&policy, now));
}

static void more_edges_are_borne_without_preemption(void **state) {
    (void)state;
    for (int preempts = 0; preempts < 2; preempts++) {
        uint64_t now = START;
        pyu_policy policy = pyu_policy_start(now);
        policy.preemption.rests_until = preempts ? 0 : UINT64_MAX;
        assert_int_equal(running_reads_with(&policy, &now, 12, false) < TICKS / 20, preempts);
        assert_in_range(running_reads_with(&policy, &now, 4, false), 0, TICKS / 10);
    }
}

static int preemptions_with(uint64_t lateness, unsigned moves) {
    pyu_policy policy = pyu_policy_start(START);
    int preemptions = 0;
    for (uint64_t now = START; now < START + TICKS * INTERVAL; now += INTERVAL) {
        if (pyu_policy_preempts(&policy, now))
            pyu_policy_note_preemption(&policy, false, ++preemptions % 2 ? lateness : 0, moves,
                                       now);
    }
    return preemptions;
}

static void preemption_is_given_up_while_it_is_late(void **state) {
    (void)state;
    assert_int_equal(preemptions_with(INTERVAL / 50, 0), TICKS);
    assert_int_equal(preemptions_with(INTERVAL / 6, 1), TICKS);
    assert_in_range(preemptions_with(INTERVAL / 3, 0), 1, TICKS / 20);
}

typedef struct budgeted_run {
    double paused_share, costly_share;
} budgeted_run;

/* The target takes turns, of 20 ms each, at being cheap and costly to read. */
static budgeted_run run_with_budget(double share, uint64_t costly_pause) {
    pyu_pacer pacer = pyu_pacer_start(INTERVAL, START);
    pyu_pause_budget budget = pyu_pause_budget_start(share, INTERVAL, START);
    uint64_t paused = 0, costly = 0, now = START;
    for (int i = 0; i < TICKS; i++) {
        now = pacer.due;
        bool is_costly = (now - paused) / (20 * INTERVAL) % 2;
        uint64_t pause = is_costly ? costly_pause : 0;
        pyu_pacer_advance(&pacer, now);
        pyu_pacer_postpone(&pacer, pause);
        pyu_pacer_set_interval(&pacer, pyu_pause_budget_charge(&budget, pause, now + pause));
        paused += pause;
        costly += is_costly;
    }
    return (budgeted_run){(double)paused / (double)(now - START), (double)costly / (double)TICKS};
}

static void budget_bounds_pauses_without_favouring_cheap_ticks(void **state) {
    (void)state;
    budgeted_run limited = run_with_budget(0.1, 2 * INTERVAL);
    assert_in_range(1000 * limited.paused_share, 90, 101);
    assert_in_range(100 * limited.costly_share, 47, 53);
    assert_in_range(100 * run_with_budget(1, 2 * INTERVAL).paused_share, 48, 52);
    assert_in_range(1000 * run_with_budget(0.1, INTERVAL / 10).paused_share, 46, 49);
}

int main(void) {
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_wake_ups_keep_the_mean_rate),
        cmocka_unit_test(ticks_fall_on_every_phase_of_periodic_work),
        cmocka_unit_test(no_burst_follows_a_stall),
        cmocka_unit_test(pauses_do_not_count),
        cmocka_unit_test(extreme_rates_tick_at_once),
        cmocka_unit_test(running_reads_last_only_while_few_fail),
        cmocka_unit_test(more_edges_are_borne_without_preemption),
        cmocka_unit_test(preemption_is_given_up_while_it_is_late),
        cmocka_unit_test(budget_bounds_pauses_without_favouring_cheap_ticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
