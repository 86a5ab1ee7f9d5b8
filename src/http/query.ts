import { child, invalid } from '../api/fields.ts';
import { type ProblemError, problem } from '../api/problem.ts';

/** The only numbers in a query. A duration or an instant is read from its digits by the time parser. */
const NUMBERS: ReadonlySet<string> = new Set(['limit', 'buckets', 'level', 'bodyBytesMax']);

/** The usual parsers keep one of two values, and turn bad UTF-8 into another name. This refuses both. */
export function parseQuery(url: string): Record<string, string | number> {
  const start = url.indexOf('?');
  const values = new Map<string, string | number>();
  for (const pair of start < 0 ? [] : url.slice(start + 1).split('&')) {
    if (pair === '') continue;
    const [name = '', ...rest] = pair.split('=').map(decode);
    if (values.has(name)) throw invalid(child('', name), 'is in the query twice; give it once');
    const value = rest.join('=');
    if (/^(due|from$|at$)/.test(name) && /T[\d:.]+ \d\d:?\d\d$/.test(value)) {
      throw problem('invalid-time', 'a + in a query is a space; write the offset as in %2B08:00', {
        field: child('', name),
      });
    }
    values.set(name, NUMBERS.has(name) && /^\d{1,15}$/.test(value) ? Number(value) : value);
  }
  return Object.fromEntries(values);
}

export function badUrl(): ProblemError {
  return problem('bad-request', 'the URL must be percent-encoded UTF-8, with % itself as %25');
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    throw badUrl();
  }
}
