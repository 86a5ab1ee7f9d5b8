/* Why a message was parked or died, and what to do about it. */
import type { Death, ParkReason } from '../../../../src/client/index.ts';
import { useText } from '../../kit/index.ts';

export interface Reason {
  readonly title: string;
  readonly cause: string;
  readonly remedy: string;
}

type Reasons = Record<ParkReason | Death['reason'], Reason>;

const en: Reasons = {
  'no-route': {
    title: 'No route',
    cause: 'No queue was bound for it, or its queue did not exist.',
    remedy: 'Create or bind the queue, then replay.',
  },
  'no-exchange': {
    title: 'No exchange',
    cause: 'Its exchange, or its dead-letter exchange, did not exist.',
    remedy: 'Create the exchange and bind a queue to it, then replay.',
  },
  'queue-full': {
    title: 'Queue full',
    cause: 'Its queue was at its length limit, and refuses more. Other queues have their copies.',
    remedy: 'Let consumers catch up, or raise the limit, then replay.',
  },
  cycle: {
    title: 'Dead-letter cycle',
    cause: 'It would have come back to a queue that it died in, with no rejection on the way.',
    remedy: 'Change the dead-letter route so that it ends somewhere, then replay.',
  },
  'delivery-limit': {
    title: 'Delivered too often',
    cause: 'It came back more than 20 times, and its queue has no dead-letter exchange.',
    remedy: 'Mend the consumer that fails on it, then replay.',
  },
  'bad-delay': {
    title: 'Bad delay',
    cause: 'As a dead letter it reached a delayed exchange, and its x-delay is no delay.',
    remedy: 'Mend the publisher, send the message again with a valid x-delay, and discard this one.',
  },
  corrupt: {
    title: 'Corrupt',
    cause: 'Its stored bytes fail their checksum.',
    remedy: 'Check the disk. Send the message again from its source or a backup, and discard this one.',
  },
  refused: {
    title: 'Refused by the far side',
    cause: 'A sink sent it, and the other broker would not take it.',
    remedy: 'Mend what the other broker complained of, then replay.',
  },
  unusable: {
    title: 'Unusable',
    cause: 'A source took it in, but its time, key or target could not be used.',
    remedy: 'Mend the publisher. Then discard it, or replay it to send it on now.',
  },
  unresolved: {
    title: 'Unresolved',
    cause: 'It was held in a transaction, and none of its check-backs was answered with a commit or a rollback.',
    remedy: 'Find out how the transaction ended. A replay commits it, and a discard rolls it back.',
  },
  rejected: {
    title: 'Rejected',
    cause: 'A consumer gave it up, or it ran out of retries.',
    remedy: 'Mend what made the consumer fail, then replay.',
  },
  expired: {
    title: 'Expired',
    cause: 'Its TTL ran out before a consumer took it.',
    remedy: 'Add consumers or raise the TTL, then replay. If the TTL serves as a delay, nothing is wrong.',
  },
  maxlen: {
    title: 'Over the length limit',
    cause: 'Its queue was full.',
    remedy: 'Let consumers catch up, or raise the limit, then replay.',
  },
  delivery_limit: {
    title: 'Over the delivery limit',
    cause: 'It came back more often than its queue allows.',
    remedy: 'Mend the consumer that fails on it, then replay.',
  },
};

const zh: Reasons = {
  'no-route': {
    title: '无法路由',
    cause: '没有队列绑定到它，或者目标队列不存在。',
    remedy: '创建或绑定队列，然后重放。',
  },
  'no-exchange': {
    title: '交换机不存在',
    cause: '它的交换机或死信交换机不存在。',
    remedy: '创建交换机并绑定队列，然后重放。',
  },
  'queue-full': {
    title: '队列已满',
    cause: '队列达到长度上限，拒收新消息。其他队列已收到各自的副本。',
    remedy: '等消费者处理完积压，或调高上限，然后重放。',
  },
  cycle: {
    title: '死信循环',
    cause: '它会回到曾让它成为死信的队列，而且途中从未被拒绝。',
    remedy: '修改死信路由，使其不再成环，然后重放。',
  },
  'delivery-limit': {
    title: '投递次数过多',
    cause: '它被退回超过 20 次，而队列没有死信交换机。',
    remedy: '修复处理失败的消费者，然后重放。',
  },
  'bad-delay': {
    title: '延迟无效',
    cause: '它作为死信到达延迟交换机，但 x-delay 不是有效的延迟。',
    remedy: '修复生产者，用有效的 x-delay 重新发送，再丢弃这一条。',
  },
  corrupt: {
    title: '数据损坏',
    cause: '存储的内容未通过校验。',
    remedy: '检查磁盘，从来源或备份重新发送，再丢弃这一条。',
  },
  refused: {
    title: '被对端拒收',
    cause: '输出端已发送，但对端的消息代理拒绝接收。',
    remedy: '按对端给出的原因修复，然后重放。',
  },
  unusable: {
    title: '无法使用',
    cause: '输入端已收下，但它的时间、键或目标无法使用。',
    remedy: '修复生产者，然后丢弃它，或重放以立即发送。',
  },
  unresolved: {
    title: '事务未决',
    cause: '它是事务消息，回查次数已用完，仍未得到提交或回滚的答复。',
    remedy: '先查明事务的结果。重放即提交，丢弃即回滚。',
  },
  rejected: {
    title: '被拒绝',
    cause: '消费者放弃了它，或者重试次数已用完。',
    remedy: '排除消费失败的原因，然后重放。',
  },
  expired: {
    title: '已过期',
    cause: '还没有消费者取走，TTL 就已到期。',
    remedy: '增加消费者或调高 TTL，然后重放。如果 TTL 本就用来实现延迟，则无需处理。',
  },
  maxlen: {
    title: '超出长度上限',
    cause: '它所在的队列已满。',
    remedy: '等消费者处理完积压，或调高上限，然后重放。',
  },
  delivery_limit: {
    title: '超出投递上限',
    cause: '它被退回的次数超过了队列的限制。',
    remedy: '修复处理失败的消费者，然后重放。',
  },
};

/** A newer node of the cluster may know more reasons. Such a one is shown by its code. */
export function useReasons(): (code: string) => Reason {
  const reasons = useText({ en, zh });
  return (code) =>
    Object.hasOwn(reasons, code) ? reasons[code as keyof Reasons] : { title: code, cause: '', remedy: '' };
}
