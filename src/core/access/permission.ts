import { compilePattern, type Pattern } from './patterns.ts';
import type { Right } from './rights.ts';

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

/** RabbitMQ's two ways to say so. */
export const grantsNothing = (pattern: string): boolean => pattern === '' || pattern === '^$';

function compile(text: string): Pattern {
  return grantsNothing(text) ? { test: () => false } : compilePattern(text);
}
