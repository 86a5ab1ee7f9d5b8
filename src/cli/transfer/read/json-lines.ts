import { messageOf } from '../../../core/errors.ts';
import { Fault } from '../faults.ts';
import { membersOf, stringOf } from './json-text.ts';
import { ROW_BYTES_MAX, type Row, type Rows } from './row.ts';

const ONE_A_LINE = 'write one whole object on each line';

export async function* readJsonLines(text: AsyncIterable<string>): Rows {
  let line = 1;
  let unfinished = '';
  for await (const chunk of text) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield lines.flatMap((json) => rowOf(json, line++));
    if (unfinished.length > ROW_BYTES_MAX) {
      yield [new Fault(line, `the line is longer than ${ROW_BYTES_MAX} characters; ${ONE_A_LINE}`)];
      return;
    }
  }
  yield rowOf(unfinished, line);
}

function rowOf(text: string, line: number): (Row | Fault)[] {
  const json = text.trim();
  if (json === '') return [];
  if (!json.startsWith('{')) return [new Fault(line, `the line is not a JSON object; ${ONE_A_LINE}`)];
  try {
    JSON.parse(json);
  } catch (error) {
    return [new Fault(line, `the line is not JSON (${messageOf(error)}); ${ONE_A_LINE}`)];
  }
  const members = membersOf(json);
  const nested: number[] = [];
  const cells = members.map(([, value], index) => {
    if (value[0] === '"') return stringOf(value);
    if (value[0] === '{' || value[0] === '[') nested.push(index);
    return value === 'null' ? undefined : value;
  });
  return [
    {
      line,
      columns: members.map(([name]) => stringOf(name)),
      cells,
      nested,
      json: `{${members.map(([name, value]) => `${name}:${value}`).join(',')}}`,
    },
  ];
}
