import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const STAMP = join('dist', '.fingerprint');

/** @returns {boolean} */
export function isBuilt() {
  return existsSync(STAMP) && readFileSync(STAMP, 'utf8') === hashOfInputs() + hashOfOutputs();
}

/**
 * Compiles in memory, then replaces only the files that differ, each in one rename.
 * A process starting from dist meanwhile never meets a half-written file, and a failed build changes nothing.
 * @returns {Promise<void>}
 */
export async function build() {
  console.error('tarry: building');
  // Taken first, so that an edit during the build causes another.
  const inputs = hashOfInputs();
  const outputs = await compile();
  for (const [path, text] of outputs) {
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    renameSync(`${path}.new`, path);
  }
  for (const path of pathsUnder('dist').reverse()) {
    const isStale = statSync(path).isDirectory() ? readdirSync(path).length === 0 : !outputs.has(path);
    if (isStale) rmSync(path, { recursive: true });
  }
  writeFileSync(STAMP, inputs + hashOfOutputs());
}

/** @returns {Promise<Map<string, string>>} the text of each output file, by path */
async function compile() {
  // Imported late: it may have been installed a moment ago.
  const { default: ts } = await import('typescript');
  const file = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { fileNames, options, errors } = ts.parseJsonConfigFileContent(file.config, ts.sys, process.cwd());
  const program = ts.createProgram({ rootNames: fileNames, options, configFileParsingDiagnostics: errors });
  const problems = file.error ? [file.error] : ts.getPreEmitDiagnostics(program);
  if (problems.length > 0) {
    throw new Error(`the build failed\n${ts.formatDiagnostics(problems, ts.createCompilerHost(options))}`);
  }
  const outputs = new Map();
  program.emit(undefined, (path, text) => outputs.set(relative('.', path), text));
  return outputs;
}

/** @returns {string} */
function hashOfInputs() {
  return hashOf(['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build.js', ...pathsUnder('src')]);
}

/** @returns {string} */
function hashOfOutputs() {
  return hashOf(pathsUnder('dist').filter((path) => path !== STAMP));
}

/**
 * By content, because checkouts and copies do not keep modification times.
 * @param {string[]} paths
 * @returns {string}
 */
function hashOf(paths) {
  const hash = createHash('sha256');
  for (const path of paths) {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${path}\0`).update(readFileSync(path));
  }
  return hash.digest('hex');
}

/**
 * @param {string} directory
 * @returns {string[]} sorted, so a directory comes before what it holds
 */
function pathsUnder(directory) {
  return readdirSync(directory, { recursive: true })
    .map((name) => join(directory, name))
    .sort();
}
