import { hash } from 'node:crypto';
import { Malformed } from '../../core/bytes.ts';
import type { SourceItem } from '../../core/control/source.ts';
import { Refusal } from '../../core/errors.ts';
import { KEY_HEADER } from '../../core/message/labels.ts';
import { Properties } from '../../core/message/properties.ts';
import { CANCEL_HEADER, readItem } from '../headers.ts';
import type { SourceContext } from '../kind.ts';

/** A quorum queue adds them to a redelivery. */
const COUNT_HEADERS = ['x-delivery-count', 'x-acquired-count'];

export interface Delivery {
  readonly tag: number;
  readonly redelivered: boolean;
  readonly properties: Buffer;
  readonly body: Buffer;
}

/** Reads one consumer's deliveries, in order. A redelivery is known by its message id together with its content. */
export class ItemReader {
  readonly #origin: string;
  readonly #context: Pick<SourceContext, 'to' | 'checkTarget'>;
  /** Set when something with a key may have been applied twice. What followed it must then be applied again too. */
  #replayingKeys = false;

  constructor(queue: string, context: Pick<SourceContext, 'to' | 'checkTarget'>) {
    this.#origin = `queue ${queue}`;
    this.#context = context;
  }

  read({ redelivered, properties: bytes, body }: Delivery): SourceItem {
    const { to, checkTarget } = this.#context;
    let properties: Properties;
    try {
      properties = withoutCounts(Properties.parse(bytes));
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof Malformed)) throw error;
      const content = { exchange: '', routingKey: to, properties: Properties.NONE, body };
      return { id: this.#origin, unusable: `only its body could be kept: ${error.message}`, content };
    }
    const messageId = properties.get('messageId');
    const hasKey = properties.headers.has(KEY_HEADER) || properties.headers.has(CANCEL_HEADER);
    if (!messageId) {
      this.#replayingKeys ||= hasKey && redelivered;
      return readItem({ id: this.#origin, properties, body }, to, checkTarget);
    }
    const name = hash('sha256', properties.bytes, 'base64') + hash('sha256', body, 'base64');
    const once = { name, suspect: redelivered && !(hasKey && this.#replayingKeys) };
    return readItem({ id: `${this.#origin}, message id ${messageId}`, once, properties, body }, to, checkTarget);
  }
}

function withoutCounts(properties: Properties): Properties {
  if (!COUNT_HEADERS.some((name) => properties.headers.has(name))) return properties;
  return properties.withHeaders(COUNT_HEADERS.map((name) => [name, undefined]));
}
