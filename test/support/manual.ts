import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';

export const readPage = (page) => readFileSync(join(PROJECT_ROOT, page), 'utf8');

/** Every Markdown file of the project, by its path from the root. */
export const PAGES = execFileSync('git', ['ls-files', '-co', '--exclude-standard', '*.md'], { cwd: PROJECT_ROOT })
  .toString()
  .split('\n')
  .filter((page) => page && existsSync(join(PROJECT_ROOT, page)));

const FENCED = /^( *)```(\w*)\n([\s\S]*?)^\1```$/gm;

export function fencedBlocks(page) {
  return [...readPage(page).matchAll(FENCED)].map(([, indent, language, text]) => ({
    language,
    text: text.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
}

export const proseOf = (page) => readPage(page).replace(FENCED, '');
