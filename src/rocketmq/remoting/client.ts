import { Refusal } from '../../core/errors.ts';
import { REQUEST, Unsupported } from './codes.ts';
import { Consumers } from './consumers.ts';
import type { Request } from './frames.ts';
import type { Link, Reply, Responder } from './link.ts';
import { RETRY_PREFIX } from './routes.ts';
import { readSend, recall, send } from './sending.ts';
import { noRewinding, readWish, tagsIn } from './subscribing.ts';
import { CheckBacks, endTransaction } from './transactions.ts';
import { Fields } from './values.ts';

/** One connection's producers and consumers, once it has logged in. */
export class Client {
  readonly link: Link;
  readonly #all: Set<Client>;
  readonly #consumers: Consumers;
  readonly #checkBacks: CheckBacks;

  constructor(link: Link, all: Set<Client>) {
    this.link = link;
    this.#all = all.add(this);
    this.#consumers = new Consumers(link);
    this.#checkBacks = new CheckBacks(link);
  }

  /** Returns nothing if it has kept the responder, to answer later. */
  serve(request: Request, responder: Responder): Reply | Promise<Reply> | undefined {
    const { code, fields, body } = request;
    const { link } = this;
    const consumers = this.#consumers;
    switch (code) {
      case REQUEST.send:
      case REQUEST.sendShort:
      case REQUEST.sendBatch:
        return this.#send(request, responder);
      case REQUEST.recall:
        return recall(link, fields);
      case REQUEST.endTransaction:
        return endTransaction(link, fields);
      case REQUEST.heartbeat:
        return link.during(this.#heartbeat(Fields.inBody(body)));
      case REQUEST.unregister:
        return this.#unregister(fields);
      case REQUEST.members:
        return consumers.members(fields.text('consumerGroup'));
      case REQUEST.lock:
        return link.during(consumers.lock(Fields.inBody(body)));
      case REQUEST.unlock:
        return consumers.unlock(Fields.inBody(body));
      case REQUEST.readOffset:
        return consumers.readOffset(fields);
      case REQUEST.commitOffset:
        return consumers.commit(fields);
      case REQUEST.pull:
      case REQUEST.litePull:
        consumers.pull(fields, responder);
        return undefined;
      case REQUEST.sendBack:
        return this.#sendBack(fields);
      case REQUEST.checkSubscription:
        tagsIn(Fields.inBody(body).object('subscriptionData'));
        return {};
      case REQUEST.offsetAtTime:
      case REQUEST.maxOffset:
      case REQUEST.minOffset:
      case REQUEST.resetOffset:
        throw noRewinding('rewinding, seeking and broadcasting are');
      default:
        throw new Unsupported(
          `request code ${code} is not supported: manage topics and messages with Tarry's console, CLI or HTTP API`,
        );
    }
  }

  release(): Promise<void> {
    this.#all.delete(this);
    this.#checkBacks.keepOnly([]);
    return this.#consumers.release();
  }

  #send(request: Request, responder: Responder): Promise<Reply> | undefined {
    const sending = readSend(this.link, request);
    const { topic, messages } = sending;
    const [first] = messages;
    if (first && topic.startsWith(RETRY_PREFIX)) return this.#consumers.sendBackInFull(sending, first);
    send(this.link, sending, responder, this.#checkBacks);
    return undefined;
  }

  /** It lists all of the client's groups, so any that it leaves out have ended. */
  async #heartbeat(body: Fields): Promise<Reply> {
    const wishes = body.list('consumerDataSet').map(readWish);
    this.#checkBacks.keepOnly(body.list('producerDataSet').map((producer) => producer.text('groupName')));
    await this.#consumers.heartbeat(body.text('clientID'), wishes);
    return {};
  }

  async #unregister(fields: Fields): Promise<Reply> {
    const [producerGroup, consumerGroup] = [fields.optional('producerGroup'), fields.optional('consumerGroup')];
    if (producerGroup) this.#checkBacks.remove(producerGroup);
    if (consumerGroup) await this.#consumers.leave(consumerGroup);
    return {};
  }

  /** A client may dial the address in the record for this, and so come by another connection than it pulls on. */
  #sendBack(fields: Fields): Promise<Reply> {
    const { user, vhost } = this.link.session;
    const own = this.#consumers.sendBack(fields);
    if (own) return own;
    for (const other of this.#all) {
      const { session } = other.link;
      const answer = session.user === user && session.vhost === vhost && other.#consumers.sendBack(fields);
      if (answer) return answer;
    }
    throw new Refusal(
      'not-pending',
      'the message cannot be sent back: it has been committed, or has gone back already',
    );
  }
}
