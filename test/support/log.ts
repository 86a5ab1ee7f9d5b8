import { expect, onTestFinished } from 'vitest';

/** A log that keeps its lines, and fails the test on an error that the test did not take. */
export function recordingLog() {
  const lines = [];
  const at = (level) => (fields, msg) => lines.push({ level, ...fields, msg });
  const takeErrors = () => {
    const errors = lines.filter((line) => line.level === 'error');
    for (const error of errors) lines.splice(lines.indexOf(error), 1);
    return errors;
  };
  onTestFinished(() => expect(takeErrors(), 'errors in the log').toEqual([]));
  return { lines, takeErrors, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
