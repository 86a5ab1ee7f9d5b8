/* The rig's side of `struct plan` in recorder.c. */
import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { constants } from 'node:os';

const CALLS = ['open', 'read', 'create', 'write', 'truncate', 'sync', 'rename', 'remove', 'statfs'] as const;
const [HALT, FAIL, DELAY] = [1, 2, 3];
const AT = {
  calls: 4,
  skip: 8,
  times: 12,
  value: 16,
  struck: 20,
  halted: 24,
  part: 28,
  struckCall: 128,
  struckName: 132,
};
export const PLAN_BYTES = 256;
const ALWAYS = 2 ** 31 - 1;

export type Call = (typeof CALLS)[number];
export const CHANGES: readonly Call[] = ['create', 'write', 'truncate', 'sync', 'rename', 'remove'];

export interface Aim {
  readonly calls: readonly Call[];
  /** Only for files whose path has this in it. */
  readonly part?: string;
  /** So many such calls pass first. */
  readonly skip?: number;
}

/** A halt holds the call for a while, and then ends the process instead of making it. */
export type Plan = Aim &
  (
    | { readonly haltAfterMs: number }
    | { readonly fail: 'EIO' | 'ENOSPC' | 'EMFILE'; readonly times?: number }
    | { readonly delayMs: number }
  );

export interface Struck {
  readonly count: number;
  /** The first. */
  readonly call: Call;
  readonly name: string;
}

/** It takes effect in a running process, too. */
export function writePlan(path: string, plan: Plan | undefined): void {
  const bytes = plan ? encode(plan) : Buffer.alloc(PLAN_BYTES);
  const fd = openSync(path, 'r+');
  // The action goes first and comes last, so that no half of a plan is acted on.
  writeSync(fd, Buffer.alloc(AT.calls), 0, AT.calls, 0);
  writeSync(fd, bytes, AT.calls, PLAN_BYTES - AT.calls, AT.calls);
  writeSync(fd, bytes, 0, AT.calls, 0);
  closeSync(fd);
}

/** Keeps what it has struck. */
export function withdrawPlan(path: string): void {
  writeFileSync(path, Buffer.alloc(AT.calls), { flag: 'r+' });
}

export function isHalted(path: string): boolean {
  return readFileSync(path).readInt32LE(AT.halted) !== 0;
}

export function readStruck(path: string): Struck | undefined {
  const bytes = readFileSync(path);
  const count = bytes.readInt32LE(AT.struck);
  if (count === 0) return undefined;
  const name = bytes.toString('utf8', AT.struckName, bytes.indexOf(0, AT.struckName));
  return { count, call: CALLS[bytes.readInt32LE(AT.struckCall)] as Call, name };
}

function encode(plan: Plan): Buffer {
  const [action, value, times] =
    'fail' in plan
      ? [FAIL, constants.errno[plan.fail], plan.times ?? ALWAYS]
      : 'delayMs' in plan
        ? [DELAY, plan.delayMs * 1000, ALWAYS]
        : [HALT, plan.haltAfterMs * 1000, 1];
  const mask = plan.calls.reduce((bits, call) => bits | (1 << CALLS.indexOf(call)), 0);
  const bytes = Buffer.alloc(PLAN_BYTES);
  bytes.writeInt32LE(action);
  bytes.writeInt32LE(mask, AT.calls);
  bytes.writeInt32LE(plan.skip ?? 0, AT.skip);
  bytes.writeInt32LE(times, AT.times);
  bytes.writeInt32LE(value, AT.value);
  bytes.write(plan.part ?? '', AT.part, AT.struckCall - AT.part - 1);
  return bytes;
}
