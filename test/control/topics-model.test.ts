/* Random sends, transactions, failures, late groups and restarts on one topic, checked against what each group is owed. */
import { expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../support/broker.ts';
import { seededRandom } from '../support/random.ts';
import { contentFor, start } from './setup.ts';

const ROUNDS = 40;
const TAGS = ['a', 'b', 'c'];
const LINES = ['x', 'y', undefined];
const LEASE_MS = MINUTE;

class Scene {
  /** In the order of their release. A body is `tag line number`. */
  released = [];
  held = [];
  groups = new Map();
  #sent = 0;

  constructor(broker, random) {
    Object.assign(this, { broker, random });
  }

  get session() {
    return this.broker.session('/', this.random.pick([this.broker.server, this.broker.peer]));
  }

  #message() {
    const [tag, line] = [this.random.pick(TAGS), this.random.pick(LINES)];
    const body = `${tag} ${line} ${this.#sent++}`;
    return { body, content: { ...contentFor(tag, body, { 'x-message-group': line }), exchange: 't' } };
  }

  async send() {
    const messages = Array.from({ length: 1 + this.random.below(4) }, () => this.#message());
    await this.session.control.schedule(messages.map(({ content }) => ({ content })));
    this.released.push(...messages.map(({ body }) => body));
  }

  async hold() {
    const { body, content } = this.#message();
    const hold = { checkAfterMs: SECOND, checksMax: this.random.below(3) };
    const [{ id }] = await this.session.control.schedule([{ content, hold }]);
    this.held.push({ id, body });
  }

  async resolve() {
    const [half] = this.held.splice(this.random.below(this.held.length), 1);
    if (!half) return;
    const resolution = this.random.pick(['commit', 'commit', 'rollback']);
    await this.session.control.resolve({ id: half.id }, resolution);
    if (resolution === 'commit') this.released.push(half.body);
  }

  async join() {
    if (this.groups.size === 4) return;
    const [name, tags] = [`g${this.groups.size}`, TAGS.filter(() => this.random.chance(0.5))];
    await this.session.topics.putGroup('t', name, { tags, retries: 1000 });
    this.groups.set(name, { tags, acked: [] });
  }

  async work(name, failures = 0.3) {
    const { control } = this.session;
    const messages = await control.receive(`t@${name}`, { max: 20, leaseMs: LEASE_MS });
    const ending = messages.map(async ({ message, receipt }) => {
      const action = this.random.chance(failures) ? this.random.pick(['nack', 'unsent', undefined]) : 'ack';
      if (action) expect(await control.dispose(`t@${name}`, [receipt], { action })).toEqual({ stale: [] });
      if (action === 'ack') this.groups.get(name).acked.push(String(message.body));
    });
    await Promise.all(ending);
    return messages.length;
  }
}

test.each([1, 2, 3])(
  'each group gets what it is owed, once, and each message group in order (seed %i)',
  async (seed) => {
    const { broker } = await start();
    const random = seededRandom(seed);
    const scene = new Scene(broker, random);
    await scene.session.topics.put('t', { retentionMs: 9000 * HOUR });
    for (let round = 1; round <= ROUNDS; round++) {
      // One at a time of those that release, so that their order is known.
      await Promise.all([
        scene[random.pick(['send', 'send', 'hold', 'resolve'])](),
        random.chance(0.15) && scene.join(),
        ...[...scene.groups.keys()].filter(() => random.chance(0.5)).map((name) => scene.work(name)),
      ]);
      if (random.chance(0.3)) await broker.advance(random.pick([SECOND, 10 * SECOND, LEASE_MS]));
      if (round === ROUNDS / 2) await broker.restart({ downMs: 30 * SECOND });
    }
    await scene.join();
    await broker.advance(2 * HOUR);
    for (const name of scene.groups.keys()) while (await scene.work(name, 0)) await broker.idle();

    for (const { tags, acked } of scene.groups.values()) {
      const owed = scene.released.filter((body) => tags.length === 0 || tags.includes(body[0]));
      expect(acked.toSorted()).toEqual(owed.toSorted());
      const inLine = (bodies, line) => bodies.filter((body) => body.split(' ')[1] === line);
      for (const line of LINES.filter(Boolean)) expect(inLine(acked, line)).toEqual(inLine(owed, line));
    }
    const { retained, held, parked, groups } = await scene.session.topics.get('t');
    expect([retained, held + parked]).toEqual([scene.released.length, scene.held.length]);
    expect(groups.filter(({ backlog, dead }) => backlog + dead > 0)).toEqual([]);
  },
);
