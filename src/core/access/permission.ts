/* The console bundles this, so it and what it imports must run in a browser. */
import { compilePattern, type Pattern } from './patterns.ts';

export type Right = 'configure' | 'write' | 'read';

/** The names that a user may configure, write and read in one vhost, each as a pattern. */
export type Permission = Readonly<Record<Right, string>>;

export interface Patterns extends Readonly<Record<Right, Pattern>> {
  /** What they have taken since other work last had a turn. */
  readonly recentSteps: number;
}

export const EVERYTHING: Permission = { configure: '.*', write: '.*', read: '.*' };
export const NOTHING: Permission = { configure: '', write: '', read: '' };

const compiled = new WeakMap<Permission, Patterns>();

/** Throws a `Refusal` if one of them is no pattern. */
export function patternsOf(permission: Permission): Patterns {
  let patterns = compiled.get(permission);
  if (!patterns) {
    patterns = compileAll(permission);
    compiled.set(permission, patterns);
  }
  return patterns;
}

/** The name by which RabbitMQ's patterns know the default exchange. */
export const DEFAULT_EXCHANGE = 'amq.default';

/** RabbitMQ's two ways to say so. */
export const grantsNothing = (pattern: string): boolean => pattern === '' || pattern === '^$';

function compileAll({ configure, write, read }: Permission): Patterns {
  const spent = (steps: number): void => {
    if (patterns.recentSteps === 0) queueMicrotask(() => Object.assign(patterns, { recentSteps: 0 }));
    patterns.recentSteps += steps;
  };
  const compile = (text: string): Pattern =>
    grantsNothing(text) ? { test: () => false } : compilePattern(text, spent);
  const patterns = { configure: compile(configure), write: compile(write), read: compile(read), recentSteps: 0 };
  return patterns;
}
