import { describe, expect, test } from 'vitest';
import { bodyOf, numberIn } from '../../faults/ledger/body.ts';
import { Ledger } from '../../faults/ledger/ledger.ts';

const START = 1_000_000;
const DUE = START + 1000;
const YEAR = 365 * 86_400_000;

function open(keep) {
  const clock = { now: START };
  const ledger = new Ledger({ now: () => clock.now, keep });
  const send = (sending = {}, answer = 'done') => {
    const { message, reply } = ledger.send({ queues: ['q'], ...sending });
    reply(answer);
    const deliver = (arrival) => ledger.deliver(bodyOf(message.number, 9), { queue: 'q', marked: false, ...arrival });
    return {
      message,
      deliver,
      consume: (arrival, answer = 'done') => deliver(arrival)('ack')(answer),
      change: (kind, answer, more) => ledger.change(message, { kind, ...more })(answer),
    };
  };
  return { ledger, send, at: (instant) => Object.assign(clock, { now: instant }) };
}

const AGAIN = { marked: true };

/** Each story is told twice. With `bad` false, it is the nearest one that a sound broker could tell. */
const STORIES = {
  lost: {
    'a confirmed message that never comes': ({ send }, bad) => send({}, bad ? 'done' : 'unknown'),
    'a delivery that was never settled': ({ send }, bad) => (bad ? send().deliver() : send().consume({}, 'unknown')),
    'a delivery whose ack was stale': ({ send }, bad) => send().consume({}, bad ? 'refused' : 'done'),
    'a requeue': ({ send }, bad) => send().deliver()(bad ? 'requeue' : 'dead-letter')('unknown'),
    'half of a fanout that was never confirmed': ({ send }, bad) => {
      const { consume } = send({ queues: ['q', 'r'] }, 'unknown');
      consume();
      if (!bad) consume({ queue: 'r' });
    },
    'a message whose cancel was refused': ({ send }, bad) => send().change('cancel', bad ? 'refused' : 'unknown'),
    'a commit of a send that was never confirmed': ({ send }, bad) =>
      send({ held: true }, 'unknown').change('commit', bad ? 'done' : 'unknown'),
    'both sides of a replacement in doubt': ({ send }, bad) => {
      const [old, next] = [send(), send({}, 'unknown')];
      old.change('replace', 'unknown', { by: next.message });
      if (!bad) next.consume();
    },
  },
  early: {
    'a millisecond before a due time': ({ send, at }, bad) => {
      const { consume } = send({ at: DUE });
      at(bad ? DUE - 1 : DUE);
      consume();
    },
    'a millisecond before a delay': ({ send, at }, bad) => {
      const { consume } = send({ delayMs: 1000 });
      at(bad ? DUE - 1 : DUE);
      consume();
    },
    'at the time from before a reschedule': ({ send }, bad) => {
      const { change, consume } = send();
      change('reschedule', bad ? 'done' : 'unknown', { at: DUE });
      consume();
    },
    'before a retry is due': ({ send, at }, bad) => {
      const { deliver, consume } = send();
      deliver()('requeue', 1000)('done');
      at(bad ? DUE - 1 : DUE);
      consume(AGAIN);
    },
    'by a clock that was set back before the send': ({ ledger, send, at }, bad) => {
      const wanders = () => {
        at(START + 2 * YEAR);
        ledger.now();
        at(START);
      };
      if (bad) wanders();
      const { consume } = send({ at: START + YEAR });
      if (!bad) wanders();
      consume();
    },
  },
  doubled: {
    'twice to a channel that gave nothing back': ({ send }, bad) => {
      const [{ deliver, consume }, holder] = [send(), {}];
      deliver({ holder })(bad ? 'ack' : 'requeue')('unknown');
      consume({ holder, ...AGAIN });
    },
    'as new after its ack': ({ send }, bad) => {
      const { consume } = send();
      consume();
      if (bad) consume();
    },
  },
  unmarked: {
    'after an ack in doubt': ({ send }, bad) => {
      const { consume } = send();
      consume({}, 'unknown');
      consume({ marked: bad ? false : undefined });
    },
  },
  afterAck: {
    'an ack that was answered': ({ send }, bad) => {
      const { consume } = send();
      consume({}, bad ? 'done' : 'unknown');
      consume(AGAIN);
    },
    'a newer attempt, and not an older one that was held up': ({ send }, bad) => {
      const { consume } = send();
      consume({ attempt: 3, ...AGAIN });
      consume({ attempt: bad ? 4 : 2, ...AGAIN }, 'refused');
    },
  },
  afterCancel: Object.fromEntries(
    ['cancel', 'rollback', 'replace'].map((kind) => [
      `a ${kind} that is answered after the delivery`,
      ({ send }, bad) => {
        const { consume, change } = send();
        consume();
        change(kind, bad ? 'done' : 'absent');
      },
    ]),
  ),
  uncommitted: {
    'before its commit was asked for': ({ send }, bad) => {
      const { consume, change } = send({ held: true });
      if (!bad) change('commit', 'unknown');
      consume();
      change('commit', 'done');
    },
  },
  denied: {
    'a cancel that finds nothing': ({ send, at }, bad) => {
      const { consume, change } = send({ at: DUE });
      at(bad ? DUE - 1 : DUE);
      change('cancel', 'absent');
      at(DUE);
      consume();
    },
  },
  late: {
    'a reschedule that was forgotten': ({ ledger, send }, bad) => {
      const { message, change } = send({ at: START + YEAR });
      change('reschedule', bad ? 'done' : 'unknown', { at: DUE });
      ledger.checkDueTime(message, START + YEAR);
      change('cancel', 'done');
    },
  },
  outOfOrder: {
    'a lane, where both were confirmed in time': ({ send, at }, bad) => {
      const late = send({ at: DUE + 1, channel: {} });
      at(bad ? START : DUE + 1);
      const early = send({ at: DUE, channel: {} });
      at(DUE + 1);
      for (const { consume } of [late, early]) consume();
    },
    "a tie among one channel's messages": ({ send, at }, bad) => {
      const channel = {};
      const both = [send({ at: DUE, channel }), send({ at: DUE, channel: bad ? channel : {} })];
      at(DUE);
      for (const { consume } of both.reverse()) consume();
    },
    'a group whose last message is still out': ({ send }, bad) => {
      const first = send();
      const settle = first.deliver();
      if (!bad) settle('ack');
      send({ follows: first.message.number }).consume();
      settle('ack')('done');
    },
    'a group that went on, though a crash had undone an ack': ({ send }, bad) => {
      const first = send();
      const next = send({ follows: first.message.number });
      first.consume({ attempt: 1 }, 'unknown');
      if (bad) next.consume({ attempt: 1 });
      first.consume({ attempt: 2, ...AGAIN });
      if (!bad) next.consume({ attempt: 1 });
    },
  },
  neverSent: {
    'a send that was refused': ({ send }, bad) => send({}, bad ? 'refused' : 'unknown').consume(),
    'a number that was never given': ({ ledger }, bad) => bad && ledger.deliver(bodyOf(7), { queue: 'q' }),
    'the wrong queue': ({ send }, bad) => {
      const { consume } = send({ queues: bad ? ['q'] : ['q', 'r'] });
      consume();
      consume({ queue: 'r' });
    },
  },
  altered: {
    'a body that was cut': ({ ledger, send }, bad) => {
      const { message } = send({}, 'unknown');
      ledger.deliver(bodyOf(message.number, 9).slice(0, bad ? -1 : undefined), { queue: 'q' })('ack');
    },
  },
};

describe.for(Object.keys(STORIES))('%s', (kind) => {
  test.for(Object.keys(STORIES[kind]))('%s', (name) => {
    for (const bad of [false, true]) {
      const world = open();
      STORIES[kind][name](world, bad);
      expect(world.ledger.verdict().counts).toEqual(bad ? { [kind]: 1 } : {});
    }
  });
});

test('a message that has shrunk to a byte is still judged, and an unfinished one is kept', () => {
  const { ledger, send } = open(2);
  const [acked, doubted, cancelled, refused, waiting] = [send(), send(), send(), send({}, 'refused'), send()];
  acked.consume();
  doubted.consume({}, 'unknown');
  cancelled.change('cancel', 'done');
  for (let count = 0; count < 4; count++) send().consume();
  const find = ({ message }) => ledger.find(bodyOf(message.number), { queue: 'q', ...AGAIN });
  expect([find(doubted), find(waiting)]).toEqual([undefined, waiting.message]);

  for (const { consume } of [acked, doubted, cancelled, refused]) consume(AGAIN);
  doubted.consume();
  const counts = { afterAck: 1, unmarked: 1, afterCancel: 1, neverSent: 1, lost: 1 };
  expect(ledger.verdict()).toMatchObject({ checked: 8, counts });
});

test('a problem tells the whole story of its message', () => {
  const { ledger, send, at } = open();
  const { change, consume } = send({ at: DUE });
  change('cancel', 'done');
  at(DUE + 5);
  consume({ attempt: 1 });
  expect(ledger.verdict().problems).toEqual([
    'delivered after a cancel: 1\n  message 0 for q, due 1970-01-01T00:16:41.000Z: ' +
      'send done, cancel done, from q at 5 ms as attempt 1, ack done',
  ]);
});

test('a body of any length names its message, and any change to it shows', () => {
  for (const bytes of [20, 1000, 600_000]) {
    const body = bodyOf(4321, bytes);
    expect(numberIn(body)).toBe(4321);
    for (const other of [`${body}x`, `${body.slice(0, -1)}!`, body.replace('4321', '4320')])
      expect(numberIn(other)).toBeUndefined();
  }
});
