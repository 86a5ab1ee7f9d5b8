import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { startClient } from '../support/client.ts';

/** An AMQP client, with the core's control of the same broker beside it. */
export async function start(settings) {
  const client = await startClient(settings);
  const controlOf = (vhost) => client.broker.session(vhost).control;
  return Object.defineProperties(client, { control: { get: () => controlOf('/') }, controlOf: { value: controlOf } });
}

export function contentFor(queue, body, headers = {}) {
  const fields = Object.entries(headers).map(([name, value]) => [
    name,
    value === undefined ? value : field.text(value),
  ]);
  const properties = Properties.of({ headers: Table.of(Object.fromEntries(fields)) });
  return { exchange: '', routingKey: queue, properties, body: Buffer.from(body) };
}

/** A message whose body is its key, unless one is given. */
export const timed = (queue, key, delayMs, { body = key, mode } = {}) => ({
  content: contentFor(queue, body, { 'x-schedule-key': key, 'x-schedule-mode': mode }),
  when: { delayMs },
});

export async function listAll(control, filter = {}, limit = 1000) {
  const all = [];
  let cursor;
  do {
    const page = await control.list(filter, { limit, cursor });
    all.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return all;
}

/** Whether the call went through, or the code of its refusal. */
export const outcomeOf = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.code ?? Promise.reject(error),
  );
