/** Such as `1,200`, or with a noun `1 message` and `1,200 messages`. */
export function count(amount: number, noun?: string): string {
  const digits = amount.toLocaleString('en-US');
  return noun === undefined ? digits : `${digits} ${noun}${amount === 1 ? '' : 's'}`;
}

export function listed(names: readonly string[]): string {
  return names.join(', ') || 'none';
}

/** Follows a warning of a missing queue, which the broker does not tell from a hidden one. */
export const UNLESS_HIDDEN = ' (unless it exists, and you may not read it)';
