import type { Settings } from './options.ts';

export interface Context {
  readonly settings: Settings;
  readonly signal: AbortSignal;
  note(text: string): void;
}

/** Gives `work` a signal that also fires at the timeout. If it has fired, its reason is what the work fails with. */
export async function withinTimeout(
  { settings, signal }: Pick<Context, 'settings' | 'signal'>,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(new Error(`not finished within the --timeout of ${settings.timeout} s`)),
    settings.timeout * 1000,
  );
  const ended = AbortSignal.any([signal, deadline.signal]);
  try {
    await work(ended);
  } catch (error) {
    throw ended.aborted ? ended.reason : error;
  } finally {
    clearTimeout(timer);
  }
}
