import { usage } from '../failure.ts';

export interface VhostFlag {
  vhost?: string;
}

/** Ignoring `--vhost` would do more than was asked. */
export function refuseVhost({ vhost }: VhostFlag, why: string): void {
  if (vhost !== undefined) throw usage(`--vhost does not apply: ${why}`);
}
