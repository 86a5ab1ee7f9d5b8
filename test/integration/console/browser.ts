import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
/** The headless shell is the same engine, with no window to build for each test. */
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser'];

function findChromium() {
  const onPath = (name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name));
  const path = process.env.CHROMIUM ?? NAMES.flatMap(onPath).find(existsSync);
  if (!path) throw new Error('there is no chromium on PATH; install it, or set CHROMIUM to its path');
  return path;
}

let launched;

/** One for each test file. */
export function browser() {
  launched ??= chromium.launch({ executablePath: findChromium(), args: FLAGS });
  return launched;
}

export async function closeBrowser() {
  const closing = launched;
  launched = undefined;
  await (await closing)?.close();
}
