import { execFile } from 'node:child_process';
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '../../bench/servers/host.ts';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import { History } from './history.ts';
import { isHalted, PLAN_BYTES, type Plan, readStruck, type Struck, withdrawPlan, writePlan } from './plan.ts';
import { type Fate, remainsOf, type Tree } from './remains.ts';
import { eventsIn, type TraceEvent } from './trace.ts';

const SOURCES = ['calls.c', 'recorder.c'].map((name) => join(PROJECT_ROOT, 'faults/disk', name));

/** A directory that can fail and lose its power, for processes that are started with `env`. Linux with glibc only. */
export class Disk {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  readonly #plan: string;
  readonly #trace: string;
  #history: History;

  private constructor(directory: string, library: string) {
    this.root = join(directory, 'root');
    this.#plan = join(directory, 'plan');
    this.#trace = join(directory, 'trace');
    // With io_uring, libuv would go past the library.
    this.env = { LD_PRELOAD: library, FAULT_DISK: directory, UV_USE_IO_URING: '0' };
    writeFileSync(this.#plan, Buffer.alloc(PLAN_BYTES));
    mkdirSync(this.root);
    this.#history = this.#powerOn();
  }

  /** Lends `use` an empty disk. */
  static async with<T>(use: (disk: Disk) => Promise<T>): Promise<T> {
    const directory = await realpath(await mkdtemp(join(tmpdir(), 'tarry-disk-')));
    try {
      const library = join(directory, 'disk.so');
      const flags = ['-shared', '-fPIC', '-Wall', '-pthread', '-o', library];
      await promisify(execFile)(findProgram('gcc', 'apt-get install gcc libc6-dev'), [...flags, ...SOURCES, '-ldl']);
      return await use(new Disk(directory, library));
    } finally {
      await rm(directory, { recursive: true, force: true });
    }
  }

  /** Moves a directory onto the disk, where it counts as synced, and leaves a link in its place. */
  adopt(path: string): void {
    const target = join(this.root, basename(path));
    renameSync(path, target);
    symlinkSync(target, path);
    this.#history = this.#powerOn();
  }

  /** Replaces the last plan. With none, the disk is sound. */
  plan(plan?: Plan): void {
    writePlan(this.#plan, plan);
  }

  /** Makes the disk sound, and says whether the plan had struck. */
  withdraw(): boolean {
    withdrawPlan(this.#plan);
    return this.struck !== undefined;
  }

  /** What the present plan has struck so far. */
  get struck(): Struck | undefined {
    return readStruck(this.#plan);
  }

  /** From then on no process can change a file. */
  get isHalted(): boolean {
    return isHalted(this.#plan);
  }

  /** The `at` of the next event. */
  get now(): number {
    return statSync(this.#trace).size;
  }

  /**
   * Leaves the files as a power cut might have, and says whether that changed any. Every process must have ended, by
   * itself or by a halt. Until a cut, what they left unsynced stays so, however many have come and gone.
   */
  cutPower(fate: Fate): boolean {
    for (const _ of this.#replay());
    const changed = putTree(this.root, remainsOf(this.#history, fate));
    this.#history = this.#powerOn();
    return changed;
  }

  /**
   * Goes through all that happened since the power came on, and stops after each change or sync. There `leave` puts at
   * a path what a cut at that moment might have left. In the end the power is cut, and nothing lost.
   */
  *moments(): Generator<{ event: TraceEvent; leave(path: string, fate: Fate): void }> {
    for (const event of this.#replay()) {
      yield { event, leave: (path, fate) => void putTree(path, remainsOf(this.#history, fate)) };
    }
    this.#history = this.#powerOn();
  }

  *#replay(): Generator<TraceEvent> {
    for (const event of eventsIn(readFileSync(this.#trace))) {
      this.#history.add(event);
      if (event.kind !== 'sync began') yield event;
    }
    const [unseen] = differences(treeAt(this.root), remainsOf(this.#history, { unsynced: 'kept' }));
    if (unseen !== undefined) throw new Error(`${unseen} was changed by a call that the library does not record`);
  }

  #powerOn(): History {
    this.plan();
    writeFileSync(this.#trace, '');
    return new History(this.root);
  }
}

function treeAt(root: string): Tree {
  const tree: Tree = new Map();
  for (const name of readdirSync(root, { recursive: true, encoding: 'utf8' })) {
    const path = join(root, name);
    tree.set(name, statSync(path).isDirectory() ? null : readFileSync(path));
  }
  return tree;
}

/** Says whether anything had to change. */
function putTree(root: string, tree: Tree): boolean {
  const changed = differences(treeAt(root), tree);
  for (const name of changed) {
    const [path, bytes] = [join(root, name), tree.get(name)];
    rmSync(path, { recursive: true, force: true });
    if (bytes) writeFileSync(path, bytes);
    else if (bytes === null) mkdirSync(path);
  }
  return changed.length > 0;
}

/** Parents come first. */
function differences(one: Tree, other: Tree): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].sort().filter((name) => {
    const [a, b] = [one.get(name), other.get(name)];
    return a && b ? !a.equals(b) : a !== b;
  });
}
