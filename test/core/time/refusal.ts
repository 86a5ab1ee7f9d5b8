import { expect } from 'vitest';
import { Refusal } from '../../../src/core/errors.ts';

/** An AMQP reply text holds 255 bytes, and the reply code's name and the header's come first. */
const MESSAGE_BYTES_MAX = 200;

export function expectFitRefusal(error: unknown): string {
  if (!(error instanceof Refusal)) throw error;
  expect(error.code).toBe('invalid-time');
  expect(Buffer.byteLength(error.message)).toBeLessThanOrEqual(MESSAGE_BYTES_MAX);
  expect(error.message).not.toMatch(/\p{C}/u);
  return error.message;
}

/** The text with which `parse` is refused. */
export function refusalOf(parse: () => unknown): string {
  let result: unknown;
  try {
    result = parse();
  } catch (error) {
    return expectFitRefusal(error);
  }
  throw new Error(`expected a refusal, got ${result}`);
}
