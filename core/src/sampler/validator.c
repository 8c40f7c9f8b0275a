#include "sampler/validator.h"

/* Frames that never ran together pass one more read with odds of about 1 in 7 at best. */
enum { CONFIRMATIONS = 8 };
/* Observing a new call ends after this many reads in all, or in a row that do not show its line. */
enum { MOST_OBSERVATIONS = 512, MOST_IDLE_OBSERVATIONS = 16 };

static bool read_again(pyu_validator *validator, pyu_sampled_thread *thread, bool checks_code,
                       pyu_doubts *doubts, pyu_error *error) {
    return pyu_thread_reader_read_again(validator->reader, thread, checks_code, &validator->again,
                                        doubts, error);
}

/* Reads on until each new call from frame `from` on is familiar, or has proved to be rare. */
static bool observe_new_calls(pyu_validator *validator, pyu_sampled_thread *thread, size_t from,
                              pyu_error *error) {
    bool has_rare = false;
    uint64_t needed =
        pyu_call_history_weigh_new(&validator->calls, &thread->stack, from, &has_rare);
    for (int reads = 0, idle = 0;
         needed && !has_rare && reads < MOST_OBSERVATIONS && idle < MOST_IDLE_OBSERVATIONS;
         reads++) {
        pyu_doubts doubts;
        if (!read_again(validator, thread, true, &doubts, error) ||
            (validator->again.fault == PYU_FAULT_NONE &&
             !pyu_call_history_observe(&validator->calls, &validator->again, from, &doubts, error)))
            return false;
        uint64_t before = needed;
        needed = pyu_call_history_weigh_new(&validator->calls, &thread->stack, from, &has_rare);
        idle = needed < before ? 0 : idle + 1;
    }
    if (has_rare)
        thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    return true;
}

/* Later reads are only evidence. Taking one as the sample would favour what is easy to read. */
static bool confirm(pyu_validator *validator, pyu_sampled_thread *thread, size_t frames,
                    uint32_t reads, pyu_error *error) {
    for (; reads > 0 && thread->stack.fault == PYU_FAULT_NONE; reads--) {
        pyu_doubts doubts;
        bool has_left = false;
        /* Most confirmations fail early, so only the last pays for checking the code objects. */
        if (!read_again(validator, thread, reads == 1, &doubts, error) ||
            (validator->reader->filter->mode == PYU_MODE_EXCEPTION && !thread->is_skipped &&
             !pyu_thread_reader_apply_mode(validator->reader, thread, &has_left, error)))
            return false;
        if (!has_left && validator->again.fault == PYU_FAULT_NONE &&
            pyu_frames_in_common(&thread->stack, &validator->again) >= frames)
            thread->agreeing_reads++;
        else
            thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    }
    return true;
}

/* Turns the thread's fault into PYU_FAULT_UNCONFIRMED if later reads do not resolve the doubts.
 * `same` frames were there in the read before. */
static bool resolve_doubts(pyu_validator *validator, pyu_sampled_thread *thread, size_t same,
                           pyu_doubts doubts, pyu_error *error) {
    const pyu_stack *stack = &thread->stack;
    if (!pyu_call_history_observe(&validator->calls, stack, same, &doubts, error))
        return false;
    /* The code at a reused address may be newer than the copy of the frame that names it. */
    size_t suspect = validator->reader->codes->replaced ? stack->frames.count : doubts.unproven;
    uint32_t reads = doubts.assembled ? CONFIRMATIONS - thread->agreeing_reads : 0;
    /* The exception was seen before the stack was copied, so it must be seen after that too. */
    bool needs_a_read = suspect > 0 || (validator->reader->filter->mode == PYU_MODE_EXCEPTION &&
                                        !thread->is_skipped);
    if (!confirm(validator, thread, pyu_max(doubts.assembled, suspect),
                 (uint32_t)pyu_max(reads, needs_a_read), error))
        return false;
    return stack->fault != PYU_FAULT_NONE ||
           (pyu_call_history_confirm(&validator->calls, stack, pyu_min(same, suspect - 1), suspect,
                                     error) &&
            observe_new_calls(validator, thread, pyu_max(same, pyu_max(doubts.assembled, suspect)),
                              error));
}

bool pyu_validate(pyu_validator *validator, pyu_sampled_thread *thread,
                  const pyu_read_result *result, bool is_quiet, pyu_error *error) {
    const pyu_stack *stack = &thread->stack;
    size_t same = result->same_frames, assembled = result->doubts.assembled;
    bool continues = assembled <= pyu_min(same, thread->agreed_frames);
    thread->agreeing_reads =
        continues ? (uint32_t)pyu_min(thread->agreeing_reads + 1, CONFIRMATIONS) : 0;
    thread->agreed_frames = assembled;
    if (stack->fault != PYU_FAULT_NONE || (thread->is_skipped && !is_quiet))
        return true;
    bool is_exact =
        validator->reader->access != PYU_ACCESS_RUNNING || (is_quiet && !thread->plan.missed);
    return is_exact
               ? pyu_call_history_prove(&validator->calls, stack, same, stack->frames.count, error)
               : resolve_doubts(validator, thread, same, result->doubts, error);
}

void pyu_validator_free(pyu_validator *validator) {
    pyu_call_history_free(&validator->calls);
    free(validator->again.frames.items);
}
