import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const STAMP = join('dist', '.fingerprint');
const CONSOLE = 'console';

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
  const outputs = new Map([...(await compile()), ...(await bundleConsole())]);
  for (const [path, content] of outputs) {
    const bytes = Buffer.from(content);
    if (existsSync(path) && readFileSync(path).equals(bytes)) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, bytes, { mode: bytes.toString('latin1', 0, 2) === '#!' ? 0o755 : 0o644 });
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

/**
 * Its types are left to `npm run typecheck`, so that a first start does not wait for them.
 * @returns {Promise<[path: string, content: string | Uint8Array][]>}
 */
async function bundleConsole() {
  if (!existsSync(CONSOLE)) return [];
  // Any other value that the caller has set would bundle React's development build.
  process.env.NODE_ENV = 'production';
  const vite = await import('vite');
  const { output } = await vite.build({ root: CONSOLE, logLevel: 'warn', build: { write: false } });
  return output.map((file) => [join('dist', CONSOLE, file.fileName), file.type === 'chunk' ? file.code : file.source]);
}

/** @returns {string} */
function hashOfInputs() {
  const sources = ['src', CONSOLE].filter(existsSync).flatMap(pathsUnder);
  return hashOf(['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build.js', ...sources]);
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
