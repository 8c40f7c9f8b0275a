/* When ticks are due, and when they stop the target, on made-up clocks. */
#include "harness.h"
#include "sampler/pacer.h"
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

/* How many of TICKS reads leave it stopping, when one in `period` is refused. */
static int stops_with(pyu_policy *policy, int period) {
    int stops = 0;
    for (int i = 0; i < TICKS; i++) {
        pyu_policy_note(policy, i % period == 0, false);
        stops += policy->stops;
    }
    return stops;
}

static void rare_refusals_bring_no_stop(void **state) {
    (void)state;
    assert_int_equal(stops_with(&(pyu_policy){0}, 200), 0);
}

static void stops_last_only_while_reads_are_refused(void **state) {
    (void)state;
    pyu_policy policy = {0};
    assert_in_range(stops_with(&policy, 2), TICKS - 20, TICKS);
    assert_in_range(stops_with(&policy, TICKS), 1, TICKS / 4);
    assert_false(policy.stops);
    assert_in_range(stops_with(&policy, 10), TICKS - 500, TICKS);
}

static void frequent_edges_bring_stops(void **state) {
    (void)state;
    for (int period = 4; period <= 12; period += 8) {
        pyu_policy policy = {0};
        for (int i = 0; i < TICKS; i++)
            pyu_policy_note(&policy, false, i % period == 0);
        assert_int_equal(policy.stops, period == 4);
    }
}

int main(void) {
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_wake_ups_keep_the_mean_rate),
        cmocka_unit_test(ticks_fall_on_every_phase_of_periodic_work),
        cmocka_unit_test(no_burst_follows_a_stall),
        cmocka_unit_test(pauses_do_not_count),
        cmocka_unit_test(extreme_rates_tick_at_once),
        cmocka_unit_test(rare_refusals_bring_no_stop),
        cmocka_unit_test(stops_last_only_while_reads_are_refused),
        cmocka_unit_test(frequent_edges_bring_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
