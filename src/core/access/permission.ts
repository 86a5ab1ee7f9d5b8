/* The console bundles this, so it and what it imports must run in a browser. */
import { compilePattern, type Pattern } from './patterns.ts';

export type Right = 'configure' | 'write' | 'read';

/** The names that a user may configure, write and read in one vhost, each as a pattern. */
export type Permission = Readonly<Record<Right, string>>;
export type Patterns = Readonly<Record<Right, Pattern>>;

export const EVERYTHING: Permission = { configure: '.*', write: '.*', read: '.*' };
export const NOTHING: Permission = { configure: '', write: '', read: '' };

const compiled = new WeakMap<Permission, Patterns>();

/** Throws a `Refusal` if one of them is no pattern. */
export function patternsOf(permission: Permission): Patterns {
  let patterns = compiled.get(permission);
  if (!patterns) {
    const { configure, write, read } = permission;
    patterns = { configure: compile(configure), write: compile(write), read: compile(read) };
    compiled.set(permission, patterns);
  }
  return patterns;
}

/** The name by which RabbitMQ's patterns know the default exchange. */
export const DEFAULT_EXCHANGE = 'amq.default';

/** RabbitMQ's two ways to say so. */
export const grantsNothing = (pattern: string): boolean => pattern === '' || pattern === '^$';

function compile(text: string): Pattern {
  return grantsNothing(text) ? { test: () => false } : compilePattern(text);
}
