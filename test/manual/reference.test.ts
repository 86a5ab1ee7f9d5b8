import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import * as amqp from '../../src/amqp/limits.ts';
import * as api from '../../src/api/limits.ts';
import { CODES_BY_EXIT, EXIT } from '../../src/cli/failure.ts';
import { parse } from '../../src/cli/program.ts';
import { COMMANDS } from '../../src/cli/registry.ts';
import * as core from '../../src/core/limits.ts';
import { fencedBlocks, PAGES, readPage } from '../support/manual.ts';

const manual = PAGES.map(readPage).join('\n');

/** The words that a shell would give to `tarry`, for each command line in the manual. */
function commandLines() {
  const lines = manual.replace(/\\\n\s*/g, '').match(/(?<=^ *(?:\$ |\w+=\S+ |echo \w+ \| )?)tarry [a-z].*/gm);
  // A synopsis is no command line. The rest are cut at a pipe, a redirection or a comment.
  return lines
    .filter((line) => !line.includes(' [--'))
    .map((line) => line.match(/^(?:'[^']*'|"[^"]*"|[^|<>#&;`])*/)[0]);
}

test('every command line in the manual is one that the command takes', () => {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = commandLines();
  expect(lines.length).toBeGreaterThan(80);
  for (const line of lines) {
    const script = `tarry() { printf '%s\\0' "$@"; }; set -f; ${line.replaceAll('$', '')}`;
    const args = execFileSync('sh', ['-c', script]).toString().split('\0').slice(0, -1);
    expect.soft(() => parse(args, { stdout: nowhere, stderr: nowhere }), line).not.toThrow();
  }
});

test('every npm script in the manual exists', () => {
  const { scripts } = JSON.parse(readPage('package.json'));
  const named = new Set(manual.match(/(?<=npm run (?:--silent )?)\w[\w:]+/g));
  expect(named.size).toBeGreaterThan(3);
  expect([...named].filter((name) => !(name in scripts))).toEqual([]);
});

test('every JSON and YAML block parses', () => {
  const parsers = { json: JSON.parse, yaml: parseYaml };
  for (const page of PAGES)
    for (const { language, text } of fencedBlocks(page).filter((block) => block.language in parsers))
      expect.soft(() => parsers[language](text), page).not.toThrow();
});

test('every command is in the reference', () => {
  const names = new Set(COMMANDS.map(({ usage }) => usage.split(' ')[0]));
  expect([...names].filter((name) => !readPage('docs/cli.md').includes(`\`${name}\``))).toEqual([]);
});

test("every code of the command's errors is in the reference, beside its exit code", () => {
  const rows = readPage('docs/cli.md').split('## Exit codes')[1].split('\n');
  const listed = (exit) =>
    rows
      .filter((row) => row.startsWith(`| ${exit} |`))
      .flatMap((row) => row.split('|')[3].match(/(?<=`)[a-z-]+(?=`)/g));
  for (const [name, codes] of Object.entries(CODES_BY_EXIT))
    expect(listed(EXIT[name]).sort()).toEqual([...codes].sort());
});

test('the limits in the manual are those in the code', () => {
  const count = (limit) => limit.toLocaleString('en-US');
  const size = (limit) => (limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MiB` : `${limit / 1024} KiB`);
  const rows = readPage('docs/limits.md').split('\n');
  for (const [label, ...figures] of [
    ['Body', size(core.BODY_BYTES_MAX)],
    ['Names, routing keys', `${core.NAME_BYTES_MAX} bytes`],
    ['Nesting', count(core.NESTING_MAX)],
    ['Keys in `CC`', count(core.EXTRA_KEYS_MAX)],
    ['A transaction', count(core.BATCH_MESSAGES_MAX), count(core.BATCH_COPIES_MAX), size(core.BATCH_BYTES_MAX)],
    ['A page of a list', count(api.PAGE_MAX)],
    ['The message of a recurring', size(core.RECURRING_BYTES_MAX)],
    ['A frame, and so', count(amqp.FRAME_MAX)],
    ['Unfinished messages', size(amqp.UNFINISHED_BYTES_MAX)],
    [`A connection has ${size(amqp.WAITING_BYTES_MAX)}`, 'on its way to disk'],
    [`A socket has ${size(amqp.OUTLET_BYTES)}`, 'of deliveries unsent'],
    [`A socket has ${size(amqp.UNSENT_BYTES_MAX)}`, 'It is not read'],
  ]) {
    const row = rows.find((line) => line.startsWith(`| ${label}`)) ?? '';
    for (const figure of figures) expect(row, label).toMatch(new RegExp(` ${figure}[ ;,]`));
  }
});

test('the page of headers has all that the source names, and no other', () => {
  const files = readdirSync(join(PROJECT_ROOT, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
  const source = files.map((file) => readPage(join('src', file))).join('\n');
  const listed = readPage('docs/headers.md').match(/(?<=`)x-[a-z-]+/g);
  const constants = source.match(/(?<=_HEADER = ')x-[a-z-]+/g);
  expect(constants.length).toBeGreaterThan(5);
  expect(constants.filter((header) => !listed.includes(header))).toEqual([]);
  expect(listed.filter((header) => !source.includes(`'${header}'`) && !source.includes(`\`${header}`))).toEqual([]);
});

test('both READMEs have the same example and the same figures', () => {
  const essence = (page) => ({
    code: fencedBlocks(page)
      .find(({ language }) => language === 'js')
      .text.replace(/ \/\/ .*/g, ''),
    figures: readPage(page).match(/(?<=\| )\d[\d,. /]*(?= \|)/g),
  });
  expect(essence('README.zh-CN.md')).toEqual(essence('README.md'));
});
