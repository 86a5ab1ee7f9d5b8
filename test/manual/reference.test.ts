import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import { parse } from '../../src/cli/program.ts';
import { COMMANDS } from '../../src/cli/registry.ts';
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
