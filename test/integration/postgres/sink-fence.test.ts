import { expect, it, onTestFinished } from 'vitest';
import { keepFrontSinks } from '../../../src/bridges/front-sinks.ts';
import { FrontDoor } from '../../../src/core/bridging/front.ts';
import { newContent } from '../../../src/core/message/content.ts';
import { farSide, partsOf, retrying, startSink, until } from '../../bridges/support.ts';
import { contentFor } from '../../control/setup.ts';
import { startBroker } from '../../support/broker.ts';
import { range } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { giveUp } from './give-up.ts';

it('sends in order, under the same ids, after its node was given up and has joined again', async () => {
  const store = await newSchema();
  const broker = await startBroker({ store: store.url });
  const sides = [farSide(), farSide()];
  for (const far of sides) far.answer = () => ({ again: 'not now' });
  startSink(broker, sides[0]);
  onTestFinished(keepFrontSinks('test', () => sides[1].plan, partsOf(broker)));
  const front = await new FrontDoor(broker.server.broker, broker.log).open({
    vhost: '/',
    user: 'app',
    mayTouch: () => true,
  });
  const messages = range(5).map((body) => ({ content: newContent(contentFor('out', body)) }));
  await broker.session().control.schedule(messages);
  await front.commit(messages);
  for (const far of sides) await until(() => expect(far.offered).not.toEqual([]));

  await giveUp(broker, store);
  for (const far of sides) {
    far.answer = () => 'sent';
    await retrying(broker, () => expect(far.bodies).toEqual(range(5)));
    expect(far.got[0].id).toBe(far.offered[0].id);
  }
  await until(async () => expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 }));
});
