import { cp, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { TarryOptions } from '../../bench/servers/tarry.ts';
import { messageOf } from '../../src/core/errors.ts';
import type { Random } from '../random.ts';
import { after, type Trigger } from './command.ts';
import { differenceOf, type Stock, scan, withBroker } from './stock.ts';

/** Before this share of its time, a command is still loading. */
const LOADING = 0.3;

/** What the kills of all commands share: a filled store that stays as it is, and the count of what was checked. */
export class Workshop {
  checked = 0;
  readonly root: string;
  readonly original: string;
  readonly stock: Stock;
  readonly signal: AbortSignal;

  constructor(root: string, original: string, stock: Stock, signal: AbortSignal) {
    this.root = root;
    this.original = original;
    this.stock = stock;
    this.signal = signal;
  }

  newDirectory(): Promise<string> {
    return mkdtemp(join(this.root, 'store-'));
  }

  async copyOf(data: string): Promise<string> {
    const copy = await this.newDirectory();
    await cp(data, copy, { recursive: true });
    return copy;
  }

  /** A broker starts there, and has just one of these stocks, which is returned. */
  async expectWhole(where: Pick<TarryOptions, 'data' | 'store'>, ...stocks: Stock[]): Promise<Stock> {
    const found = await withBroker(where, this.signal, ({ tarry }) => scan(tarry));
    const differences = stocks.map((stock) => differenceOf(stock, found));
    if (!differences.includes(undefined)) throw new Error(differences[0]);
    this.checked += found.size;
    return stocks[differences.indexOf(undefined)] as Stock;
  }

  /** After a kill, a broker either refuses with `refusal` or finds a whole store. It gets a copy, since it would write. */
  async expectRefusedOrWhole(data: string, refusal: string, ...stocks: Stock[]): Promise<void> {
    const copy = await this.copyOf(data);
    try {
      await this.expectWhole({ data: copy }, ...stocks);
    } catch (error) {
      if (!messageOf(error).includes(refusal)) throw error;
    } finally {
      await rm(copy, { recursive: true });
    }
  }
}

/** Some moment of a command that last took `tookMs`. */
export const during = (random: Random, tookMs: number): Trigger =>
  after(tookMs * LOADING + random.below(tookMs * (1 - LOADING)));
