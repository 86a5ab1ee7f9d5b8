/* Replaces all that could make two runs differ: timers, clocks, randomness and the database's driver. */
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import pg from 'pg';
import type { Random } from '../random.ts';
import type { Network } from './network.ts';
import type { Wall } from './wall.ts';
import type { Actor, World } from './world.ts';

/** What a turn of the event loop takes, so that time passes for code that spins. */
const TURN_MS = 1 / 64;

export type Undo = () => void;

export function replace<T extends object, K extends keyof T>(owner: T, name: K, make: (real: T[K]) => T[K]): Undo {
  const own = Object.getOwnPropertyDescriptor(owner, name);
  Object.defineProperty(owner, name, { value: make(owner[name]), configurable: true, writable: true });
  return () => void (own ? Object.defineProperty(owner, name, own) : Reflect.deleteProperty(owner, name));
}

/** Code that runs outside the world's events still gets the real things. */
export function override(world: World, wall: Wall, network: Network, random: Random): Undo {
  const undos: Undo[] = [];
  const swap = <T extends object>(owner: T, name: keyof T, simulated: (...args: never[]) => unknown): void => {
    const choose = (real: unknown) =>
      new Proxy(real as typeof simulated, {
        apply: (target, self, args) => Reflect.apply(world.current ? simulated : target, self, args),
      });
    undos.push(replace(owner, name, choose as never));
  };
  const later = (action: () => void, delayMs = 1) => world.after(Math.max(1, delayMs), world.current as Actor, action);
  const repeat = (action: () => void, everyMs: number): Undo => {
    const tick = (): void => {
      cancel = later(tick, everyMs);
      action();
    };
    let cancel = later(tick, everyMs);
    return () => cancel();
  };

  swap(globalThis, 'setTimeout', later);
  swap(globalThis, 'setInterval', repeat);
  for (const clear of ['clearTimeout', 'clearInterval'] as const)
    swap(globalThis, clear, (cancel?: Undo) => cancel?.());
  swap(timers, 'setTimeout', (delayMs: number) => world.sleep(delayMs));
  swap(timers, 'setImmediate', () => world.sleep(TURN_MS));
  swap(performance, 'now', () => world.now);
  swap(Date, 'now', () => Math.floor(wall.now + (world.current as Actor).skewMs));
  swap(crypto, 'randomBytes', (size: number) => Buffer.from(Array.from({ length: size }, () => random.below(256))));
  swap(crypto, 'randomInt', (min: number, max: number) => min + random.below(max - min));
  const construct = (real: typeof pg.Client, [config]: [pg.ClientConfig]): object =>
    world.current ? network.clientFor(config) : new real(config);
  undos.push(replace(pg, 'Client', (real) => new Proxy(real, { construct })));
  syncBuiltinESMExports();
  return () => {
    for (const undo of undos) undo();
    syncBuiltinESMExports();
  };
}
