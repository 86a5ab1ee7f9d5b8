import { expect, test } from 'vitest';
import { indentJson, isJson, SHOWN_BYTES_MAX, shownBodyOf } from '../../console/src/pages/message/body.ts';

test('lays JSON out as the language would, whatever its texts hold', () => {
  const value = { 'a"{': ['\\', 'x, y: [z]', {}, [], { b: null }], c: -1.5e-7 };
  expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
});

test('keeps long numbers and repeated names', () => {
  expect(indentJson('{"a":9007199254740993,"a":1.0}')).toBe('{\n  "a": 9007199254740993,\n  "a": 1.0\n}');
});

test('deep nesting does not grow with the square of its depth', () => {
  const json = '['.repeat(SHOWN_BYTES_MAX / 2) + ']'.repeat(SHOWN_BYTES_MAX / 2);
  expect(indentJson(json).length).toBeLessThan(json.length * 50);
});

test('cuts text between characters, and tells cut JSON from a log', () => {
  const json = shownBodyOf({ body: `{"ab":"${'好'.repeat(SHOWN_BYTES_MAX)}"}` });
  const text = shownBodyOf({ body: '好'.repeat(SHOWN_BYTES_MAX) });
  expect(text).toMatchObject({ isCut: true, wholeBytes: SHOWN_BYTES_MAX * 3 });
  expect(text.text).toBe('好'.repeat(Math.floor(SHOWN_BYTES_MAX / 3)));
  expect(isJson(json)).toBe(true);
  expect(isJson(shownBodyOf({ body: '[2030-01-01] started', bodyBytes: 1e6 }))).toBe(false);
  expect(isJson(shownBodyOf({ body: '{"a":' }))).toBe(false);
});
