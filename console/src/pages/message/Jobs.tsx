/* The progress of bulk changes: all that are running, and the last that was started here until it is dismissed. */
import { useQueryClient } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Job } from '../../../../src/client/index.ts';
import { Badge, Button, IconButton, useAction, useBrokerQuery, useIdentity, useText, words } from '../../kit/index.ts';
import { createStore, useStore } from '../../kit/store.ts';
import type { BulkVerb } from './change.ts';
import { changeText } from './change-text.ts';
import './message.css';

/** What the dialog knew, and the job does not. */
interface Started {
  readonly total?: number | undefined;
  readonly verb?: BulkVerb;
}

const followed = createStore<(Started & { id: string }) | undefined>(undefined);

export function followJob({ id }: Job, started: Started = {}): void {
  followed.set({ id, ...started });
}

const TONES = { running: 'accent', finished: 'success', stopped: 'warning' } as const;

function JobRow({ job, started }: { job: Job; started: Started | undefined }): ReactNode {
  const t = useText(changeText);
  const w = useText(words);
  const rights = useIdentity();
  const queries = useQueryClient();
  const stop = useAction((tarry) => tarry.jobs.stop(job.id));
  const { state, done, skipped } = job;
  useEffect(() => {
    if (state !== 'running') void queries.invalidateQueries();
  }, [state, queries]);
  const total = job.total ?? started?.total;
  const title = t.jobs[started?.verb ?? job.action];
  // The monitoring role also sees the jobs of others.
  const mayStop = started || !rights.hasRole('monitoring') || rights.hasRole('administrator');
  return (
    <div className="job" role="status">
      <strong>{title}</strong>
      <Badge tone={TONES[state]}>{t.jobStates[state]}</Badge>
      <span className="muted">
        {total === undefined || state === 'finished' ? t.messages(done) : t.progress(done, total)}
        {skipped > 0 && ` · ${t.skipped(skipped)}`}
      </span>
      {state === 'running' && !!total && <progress aria-label={title} max={total} value={done + skipped} />}
      {state !== 'running' && <IconButton icon={X} label={w.dismiss} onClick={() => followed.set(undefined)} />}
      {state === 'running' && mayStop && (
        <Button size="small" busy={stop.isPending} onClick={() => stop.mutate()}>
          {t.stop}
        </Button>
      )}
    </div>
  );
}

export function Jobs(): ReactNode {
  const started = useStore(followed);
  const { data: jobs = [] } = useBrokerQuery(['jobs'], (tarry, signal) => tarry.jobs.list({ signal }), {
    refetchMs: (all) => (all.some(({ state }) => state === 'running') ? 250 : 5000),
  });
  return jobs
    .filter(({ id, state }) => state === 'running' || id === started?.id)
    .map((job) => <JobRow key={job.id} job={job} started={job.id === started?.id ? started : undefined} />);
}
