/* Messages as people read them. `Output` escapes the lines. */
import type { Hold } from '../../api/transaction-types.ts';
import type { Body, MessageProperties, Payload, PendingMessage } from '../../api/types.ts';
import type { Tarry } from '../../client/index.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { type Column, type Field, fields } from '../table.ts';
import { count } from '../words.ts';
import { countdown, localTime, moment, type Viewpoint } from './times.ts';

/** More than any screen shows, and little enough to measure quickly. */
const PREVIEW_CHARS_MAX = 400;

/** Never fails: it may follow a change that was made, which must still be reported. */
export async function viewpoint({ out, timezone, signal }: Context, tarry: Tarry): Promise<Viewpoint> {
  const stats = out.json ? undefined : await tarry.stats({ signal }).catch(() => undefined);
  return { timezone, now: stats?.now ?? new Date().toISOString() };
}

export function destination({ queue, exchange, routingKey, topic, tag }: Payload): string {
  if (queue === undefined && topic !== undefined) return tag ? `topic ${topic}, tag ${tag}` : `topic ${topic}`;
  if (queue !== undefined || !exchange) return `queue ${queue ?? routingKey}`;
  return routingKey ? `exchange ${exchange}, routing key ${routingKey}` : `exchange ${exchange}`;
}

export function shortDestination({ queue, topic, tag, exchange = topic, routingKey = tag }: Payload): string {
  return queue ?? (exchange ? `${exchange} -> ${routingKey ?? ''}`.replace(/ -> $/, '') : (routingKey ?? ''));
}

function preview({ body, bodyBase64 }: Body): string {
  if (bodyBase64 !== undefined) return `<binary, ${count(Buffer.byteLength(bodyBase64, 'base64'), 'byte')}>`;
  if (body === undefined) return '<unreadable>';
  const start = body.length > PREVIEW_CHARS_MAX ? `${body.slice(0, PREVIEW_CHARS_MAX)}...` : body;
  return start.replace(/[ \t\r\n]+/g, ' ');
}

export function pendingColumns({ timezone, now }: Viewpoint): Column<PendingMessage>[] {
  return [
    { title: 'KEY OR ID', cell: ({ key, id }) => key ?? id },
    { title: 'TO', cell: (message) => `${shortDestination(message)}${message.front ? ' (front)' : ''}` },
    { title: `DUE (${timezone})`, cell: ({ dueAt }) => localTime(dueAt, timezone) },
    {
      title: 'STATE',
      cell: ({ reason, hold, dueAt }) => (reason ? `parked: ${reason}` : hold ? 'held' : countdown(dueAt, now)),
    },
    { title: 'BODY', cell: preview, cut: true },
  ];
}

export function pendingLines(message: PendingMessage, view: Viewpoint): string[] {
  return fields([
    ['Id', message.id],
    ['Key', message.key],
    ['State', message.reason ? `${message.state}: ${message.reason}` : message.state],
    ['Detail', message.detail],
    ['Origin', message.origin],
    [message.state === 'parked' ? 'Since' : 'Due', moment(message.dueAt, view)],
    ['To', `${destination(message)}${message.front ? ', in the RabbitMQ behind the front' : ''}`],
    ['Attempt', message.attempt],
    ...(message.hold ? holdFields(message.hold, view) : []),
    ...contentFields(message),
  ]);
}

function holdFields({ producerGroup, checks, checksMax, checkAt }: Hold, view: Viewpoint): Field[] {
  return [
    ['Producer group', producerGroup],
    ['Check-backs', `${count(checks)} of ${count(checksMax)}`],
    [checks < checksMax ? 'Next check' : 'Parked at', moment(checkAt, view)],
  ];
}

/** Everything, with nothing cut. Each line of a body is indented, so that none can pass for a field. */
export function contentFields(message: Body & MessageProperties): Field[] {
  const { headers = {}, ttl, body, bodyBase64 } = message;
  const bodyLines = bodyBase64 === undefined && body !== undefined ? body.replace(/\r?\n$/, '').split(/\r?\n/) : [];
  return [
    ['Group', message.group],
    ['Content type', message.contentType],
    ['Encoding', message.contentEncoding],
    ['Priority', message.priority],
    ['TTL', typeof ttl === 'number' ? formatDuration(ttl) : ttl],
    ['Message id', message.messageId],
    ['Correlation id', message.correlationId],
    ['Reply to', message.replyTo],
    ['Type', message.type],
    ['App id', message.appId],
    ['User id', message.userId],
    ['Timestamp', message.timestamp],
    ...labelled('Headers', pairs(headers)),
    ...labelled('Body', bodyLines.length > 0 ? bodyLines : [preview(message)]),
    ['Base64', bodyBase64],
  ];
}

export function labelled(label: string, lines: readonly string[]): Field[] {
  return lines.map((line, index) => [index === 0 ? label : '', line]);
}

export function pairs(table: object): string[] {
  return Object.entries(table).map(
    ([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
}

/** A name inside a command that is suggested to the user. */
export function shellWord(text: string): string {
  return /^[\p{L}\p{N}_.:/@][\p{L}\p{N}_.:/@-]*$/u.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
