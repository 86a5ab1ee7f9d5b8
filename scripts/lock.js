import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** Process ids are reused, so a live one does not prove that the holder lives. */
const HOLD_MS_MAX = 10 * 60_000;
const POLL_MS = 100;

/**
 * Runs `work` in one process at a time: two installs into one node_modules would wreck each other.
 * @param {string} path
 * @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
export async function withLock(path, work) {
  mkdirSync(dirname(path), { recursive: true });
  if (!tryLock(path)) {
    console.error(`tarry: waiting for another install or build; if there is none, delete ${path}`);
    while (!tryLock(path)) await setTimeout(POLL_MS);
  }
  try {
    await work();
  } finally {
    rmSync(path, { force: true });
  }
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function tryLock(path) {
  if (isAbandoned(path)) rmSync(path, { force: true });
  try {
    writeFileSync(path, String(process.pid), { flag: 'wx' });
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function isAbandoned(path) {
  try {
    const holder = Number(readFileSync(path, 'utf8'));
    if (holder === process.pid || Date.now() - statSync(path).mtimeMs > HOLD_MS_MAX) return true;
    // Signal 0 only asks whether the process exists. An empty file is one being written.
    if (holder > 0) process.kill(holder, 0);
    return false;
  } catch (error) {
    return error.code === 'ESRCH';
  }
}
