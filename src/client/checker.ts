import type { CheckBackChoice } from '../api/transaction-types.ts';
import type { PendingMessage } from '../api/types.ts';
import { invalid, refuseUnknown, TarryError } from './errors.ts';
import { type Duty, reporter, requireFunctions } from './loop.ts';
import type { Checker, CheckerOptions, Tarry } from './types.ts';

/** Asks `checker` about each check-back. One that gets no answer is not lost, because the broker asks again. */
export function checking(
  tarry: Tarry,
  choice: CheckBackChoice,
  checker: Checker,
  { concurrency, signal, onError, ...others }: CheckerOptions,
): Duty<PendingMessage> {
  if (typeof choice !== 'object' || choice === null)
    throw invalid('choice', 'must be an object, such as { producerGroup }');
  const { producerGroup, queue, exchange, topic, ...strangers } = choice;
  refuseUnknown({ ...strangers, ...others }, 'answerCheckBacks');
  requireFunctions({ checker }, { onError });
  const subject = `check-backs${producerGroup === undefined ? '' : ` for ${producerGroup}`}`;
  const report = reporter(subject, onError);
  const abandoned = new AbortController();
  return {
    subject,
    report,
    take: (poll) => tarry.checkBacks({ producerGroup, queue, exchange, topic, ...poll }),
    run: (message) => checker({ ...message }, { signal: abandoned.signal }),
    async finish(message, outcome, gone) {
      try {
        if ('error' in outcome) throw outcome.error;
        const { value } = outcome;
        if (value === 'commit' || value === 'rollback') await tarry[value]({ id: message.id }, { signal: gone });
        else if (value !== 'unknown') throw invalid('checker', "must return 'commit', 'rollback' or 'unknown'");
      } catch (error) {
        if (!gone.aborted) report(error, message);
      }
    },
    abandon: async () => abandoned.abort(new TarryError('closed', 'the worker stopped before the checker finished')),
  };
}
