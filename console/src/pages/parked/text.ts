import { count } from '../../kit/words.ts';

const en = {
  title: 'Parked and dead letters',
  description: 'Messages that did not get through, why, and what to do about it.',
  deadLetters: 'Dead letters',
  reasons: 'Reasons',
  nothingParked: 'Nothing is parked',
  nothingParkedHint:
    'A message that falls due or dies with nowhere to go is kept here, until you replay or discard it.',
  noQueues: 'No queue receives dead letters',
  noQueuesHint:
    'Give a queue a dead-letter exchange, and bind another queue to that. What the first gives up will show here.',
  deadLetterQueue: 'Dead-letter queue',
  workingQueues: 'Working queues that receive dead letters',
  working: 'This may be a working queue',
  workingHint:
    'Dead letters can arrive here, as they do when a TTL serves as a delay, but its messages may be ordinary work.',
  openQueue: 'Open the queue',
  noTarget: (queue: string) => `No dead letters lead to ${queue}`,
  queueEmpty: 'No dead letters are waiting here',
  queueEmptyHint: 'Those that a consumer holds are not shown.',
  firstOf: (shown: number, all: number) =>
    `The list and its reasons are of the first ${count(shown)} of ${count(all)}.`,
  notDead: 'Not a dead letter',
  replayAll: 'Replay all',
  discardAll: 'Discard all',
  replayEffect: (queue: string) =>
    `Every ready message in ${queue} goes back to the queue that it died in, and starts its retries afresh. One stays here if that queue is missing or full, or if you may not send to it.`,
  discardEffect: (queue: string) =>
    `Every ready message in ${queue} is dropped, dead letter or not, including any that arrive before you confirm. This cannot be undone.`,
};

const zh: typeof en = {
  title: '搁置与死信',
  description: '哪些消息没能送达，原因是什么，该如何处理。',
  deadLetters: '死信',
  reasons: '原因',
  nothingParked: '没有被搁置的消息',
  nothingParkedHint: '到期或成为死信后无处可去的消息会保留在这里，直到你重放或丢弃。',
  noQueues: '没有接收死信的队列',
  noQueuesHint: '为队列设置死信交换机，再把另一个队列绑定上去，被放弃的消息就会显示在这里。',
  deadLetterQueue: '死信队列',
  workingQueues: '也接收死信的业务队列',
  working: '这可能是一个业务队列',
  workingHint: '死信会进入这个队列（例如用 TTL 实现延迟时），但其中的消息可能是正常的待处理消息。',
  openQueue: '打开队列',
  noTarget: (queue) => `没有死信会进入 ${queue}`,
  queueEmpty: '这个队列里没有死信',
  queueEmptyHint: '投递中的消息不在此显示。',
  firstOf: (shown, all) => `共 ${count(all)} 条，列表和原因统计只包含前 ${count(shown)} 条。`,
  notDead: '不是死信',
  replayAll: '全部重放',
  discardAll: '全部丢弃',
  replayEffect: (queue) =>
    `${queue} 中所有就绪的消息都会回到各自的来源队列，重试次数重新计算。如果来源队列不存在、已满或你无权发送，消息会留在这里。`,
  discardEffect: (queue) =>
    `${queue} 中所有就绪的消息都会被丢弃，不论是不是死信，包括确认之前新到达的消息。此操作无法撤销。`,
};

export const text = { en, zh };
