/*
 *   far side ─► source ─► a queue of Tarry ─► here    exactly once, and a cancel stays behind its message
 *   here ─► the sink's queue ─► sink ─► far side      at least once, in order, and each repeat with the same id
 */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TarryAddress } from '../../bench/servers/tarry.ts';
import { DAY_MS } from '../../src/core/time/units.ts';
import { connect, http, type Probe, until } from '../cluster/probe.ts';
import { bodyOf } from '../ledger/body.ts';
import type { Verdict } from '../ledger/findings.ts';
import { Ledger } from '../ledger/ledger.ts';
import type { Random } from '../random.ts';
import type { FarSide } from './far-side.ts';

/** Tarry's queues. */
export const FROM_SOURCE = 'from-source';
export const SINK = 'sink';
const PACE_MS = 15;
const DELAY_MS_MAX = 500;

interface Tally {
  sent: number;
  arrived: number;
}

export class Flow {
  /** Of messages that the sink had sent before. */
  repeats = 0;
  readonly #ledger = new Ledger();
  readonly #far: FarSide;
  readonly #node: TarryAddress;
  readonly #probe: Probe;
  readonly #random: Random;
  readonly #inward: Tally = { sent: 0, arrived: 0 };
  readonly #outward: Tally = { sent: 0, arrived: 0 };
  /** Aborted by the first failure of a client. */
  readonly #failed = new AbortController();
  readonly #signal: AbortSignal;
  #senders: Promise<unknown> = Promise.resolve();
  #sending = true;

  private constructor(far: FarSide, node: TarryAddress, probe: Probe, random: Random, signal: AbortSignal) {
    this.#far = far;
    this.#node = node;
    this.#probe = probe;
    this.#random = random;
    this.#signal = AbortSignal.any([signal, this.#failed.signal]);
  }

  static async start(far: FarSide, node: TarryAddress, random: Random, signal: AbortSignal): Promise<Flow> {
    const flow = new Flow(far, node, await connect(node), random, signal);
    await flow.#start();
    return flow;
  }

  /** Waits until all that has been sent so far, and one more each way, has come through. */
  async catchUp(): Promise<void> {
    const more = this.#sending ? 1 : 0;
    const [inward, outward] = [this.#inward.sent + more, this.#outward.sent + more];
    await until(() => {
      assert(this.#inward.arrived >= inward, `the source still owes ${inward - this.#inward.arrived} messages`);
      assert(this.#outward.arrived >= outward, `the sink still owes ${outward - this.#outward.arrived} messages`);
    }, this.#signal);
  }

  async finish(): Promise<Verdict> {
    await this.stop();
    await this.catchUp();
    // A cancel that was lost, or overtaken by a repeat of its message, leaves that scheduled.
    await until(async () => {
      const stats = (await (await http(this.#node, 'GET', '/v1/stats')).json()) as Record<string, number>;
      for (const state of ['scheduled', 'ready', 'leased', 'parked'])
        assert(!stats[state], `${stats[state]} stay ${state}`);
    }, this.#signal);
    return this.#ledger.verdict();
  }

  async stop(): Promise<void> {
    this.#sending = false;
    await this.#senders;
  }

  async #start(): Promise<void> {
    const { channel } = this.#probe;
    const fail = (error: unknown): void => this.#failed.abort(error);
    for (const queue of [FROM_SOURCE, SINK]) await channel.assertQueue(queue);
    await channel.consume(FROM_SOURCE, (message) => {
      if (!message) return;
      const arrival = { queue: FROM_SOURCE, marked: message.fields.redelivered, holder: channel };
      this.#ledger.deliver(String(message.content), arrival)('ack');
      this.#inward.arrived++;
      channel.ack(message);
    });
    const ids = new Map<string, string>();
    this.#far
      .read((body, id) => {
        const first = ids.get(body);
        if (first === undefined) {
          ids.set(body, id);
          this.#ledger.deliver(body, { queue: SINK, holder: ids })('ack');
          this.#outward.arrived++;
        } else if (first === id) this.repeats++;
        else this.#ledger.report('doubled', `${body} came from the sink as ${first} and as ${id}`);
      })
      .catch(fail);
    const keep = async (send: () => Promise<void>): Promise<void> => {
      while (this.#sending) await send().then(() => sleep(PACE_MS, undefined, { signal: this.#signal }));
    };
    this.#senders = Promise.all([keep(() => this.#sendIn()), keep(() => this.#sendOut())]).catch(fail);
  }

  async #sendIn(): Promise<void> {
    const far = this.#far;
    const doomed = far.cancel !== undefined && this.#random.chance(0.2);
    const at = Date.now() + (doomed ? DAY_MS : this.#random.below(DELAY_MS_MAX));
    const { message, reply } = this.#ledger.send({ queues: [FROM_SOURCE], at });
    const key = `k${message.number}`;
    if (!doomed) this.#inward.sent++;
    await far.schedule(bodyOf(message.number), at, key);
    reply('done');
    if (!doomed) return;
    const cancelled = this.#ledger.change(message, { kind: 'cancel' });
    await far.cancel?.(key);
    cancelled('done');
  }

  async #sendOut(): Promise<void> {
    const at = Date.now() + this.#random.below(DELAY_MS_MAX);
    const { message, reply } = this.#ledger.send({ queues: [SINK], at, channel: this.#probe });
    this.#outward.sent++;
    const headers = { 'x-deliver-at': String(at) };
    assert(await this.#probe.send(SINK, bodyOf(message.number), { headers }), 'Tarry did not confirm');
    reply('done');
  }
}
