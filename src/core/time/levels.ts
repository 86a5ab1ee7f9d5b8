import { parseDuration } from './duration.ts';
import { invalidTime, tidy, valueOfDigits } from './typed.ts';

const LEVELS_MAX = 100;
const TEXT_CHARS_MAX = 4096;

/** RocketMQ's levels. */
export const DEFAULT_DELAY_LEVELS_MS: readonly number[] = Object.freeze(
  parseDelayLevels('1s 5s 10s 30s 1m 2m 3m 4m 5m 6m 7m 8m 9m 10m 20m 30m 1h 2h'),
);

/** Reads durations separated by spaces, commas or semicolons. A unit may stand apart from its number: `5 min`. */
export function parseDelayLevels(text: string): number[] {
  if (text.length > TEXT_CHARS_MAX) throw invalidTime(text, `is longer than ${TEXT_CHARS_MAX} characters`);
  const items: string[] = [];
  // A comma between digits stays, so that "1,5h" is refused and not read as 1ms and 5h.
  for (const part of text.split(/[;；、]|(?<!\d)[,，]|[,，](?!\d)/)) {
    const words = part.split(/\s+/).filter((word) => word !== '');
    for (const [index, word] of words.entries()) {
      const isUnit = index > 0 && /^(?!p)\p{L}/iu.test(word);
      items.push(isUnit ? `${items.pop()} ${word}` : word);
    }
  }
  if (items.length === 0) throw invalidTime(text, 'lists no delays; write them as in "1s 10s 5m"');
  if (items.length > LEVELS_MAX) throw invalidTime(text, `lists ${items.length} delays; the limit is ${LEVELS_MAX}`);
  return items.map((item) => parseDuration(item));
}

/** Levels count from 1. */
export function delayOfLevel(levelsMs: readonly number[], level: string | number): number {
  const position = typeof level === 'number' ? level : (valueOfDigits(level) ?? valueOfDigits(tidy(level)));
  const delayMs = position === undefined ? undefined : levelsMs[position - 1];
  if (delayMs !== undefined) return delayMs;
  throw invalidTime(level, `is not a delay level; use a whole number from 1 to ${levelsMs.length}`);
}
