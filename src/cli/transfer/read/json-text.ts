/* Works on the text of valid JSON, because `JSON.parse` rounds long integers and hides repeated names. */

const TOKEN = /[{}[\],:"]|[^{}[\],:"\s]+/g;

/** Punctuation, strings with their quotes, numbers and words. */
export function* tokensOf(json: string): Generator<string> {
  for (let position = 0; ; ) {
    TOKEN.lastIndex = position;
    const match = TOKEN.exec(json);
    if (match === null) return;
    position = match[0] === '"' ? endOfString(json, match.index) : TOKEN.lastIndex;
    yield json.slice(match.index, position);
  }
}

/** The members of an object, in order. Each name and value is JSON text without spacing. */
export function membersOf(json: string): [name: string, value: string][] {
  const members: [string, string][] = [];
  let depth = 0;
  let name: string | undefined;
  let value = '';
  for (const token of tokensOf(json)) {
    if (token === '}' || token === ']') depth--;
    if (depth === 0 || (depth === 1 && token === ',')) {
      if (name !== undefined) members.push([name, value]);
      name = undefined;
      value = '';
    } else if (name === undefined) name = token;
    else if (depth > 1 || token !== ':') value += token;
    if (token === '{' || token === '[') depth++;
  }
  return members;
}

export function stringOf(token: string): string {
  return token.includes('\\') ? (JSON.parse(token) as string) : token.slice(1, -1);
}

/** By hand, since a pattern would run out of stack on a body with millions of escapes. */
function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); ; end = json.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (json[end - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end + 1;
  }
}
