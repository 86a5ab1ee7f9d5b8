import type { Bridge } from '../../../../src/client/index.ts';

const en = {
  title: 'Bridges',
  description: 'How messages pass between Tarry and other brokers.',
  emptyTitle: 'No bridges',
  emptyHint: 'The front, sinks and sources are set in the broker’s configuration. This vhost has none.',
  ofThisNode:
    'These are the front and this vhost’s bridges, on the node that serves this page. Counts are since it started.',
  roles: { front: 'Front', sink: 'Sink', source: 'Source' } satisfies Record<Bridge['role'], string>,
  does: {
    front: 'Holds what is delayed, and passes all else to',
    sink: 'Sends its queue to',
    source: 'Takes messages from',
  } satisfies Record<Bridge['role'], string>,
  states: {
    starting: 'Starting',
    running: 'Running',
    standby: 'Standing by',
    blocked: 'Blocked',
    failing: 'Failing',
  } satisfies Record<Bridge['state'], string>,
  means: {
    starting: 'It has not reached the far side yet.',
    running: '',
    standby: 'Another node does the work.',
    blocked: 'The far side has asked for a pause, usually for lack of memory or disk space.',
    failing: 'It keeps trying. Nothing that was confirmed is lost.',
  } satisfies Record<Bridge['state'], string>,
  since: 'Since',
  lag: 'Lag',
  waited: (duration: string) => `the first for ${duration}`,
  moved: { front: 'Stored', sink: 'Sent', source: 'Stored' } satisfies Record<Bridge['role'], string>,
  errors: 'Errors',
  lastError: 'Last error',
  exchanges: 'Delayed exchanges in RabbitMQ',
  exchangesHint: 'They were declared through the front. Their bindings and queues are in RabbitMQ.',
  type: 'Type',
  openQueue: 'Open its queue',
  openParked: 'See what is parked',
};

const zh: typeof en = {
  title: '桥接',
  description: '消息如何在 Tarry 与其他消息代理之间传递。',
  emptyTitle: '没有桥接',
  emptyHint: '前置代理、输出端和输入端在服务的配置中设置。这个虚拟主机还没有。',
  ofThisNode: '这里是当前节点上的前置代理和这个虚拟主机的桥接。计数从节点启动时算起。',
  roles: { front: '前置代理', sink: '输出端', source: '输入端' },
  does: { front: '保存延迟消息，其余转发到', sink: '把队列中的消息发往', source: '消息取自' },
  states: { starting: '启动中', running: '运行中', standby: '待命', blocked: '被阻塞', failing: '故障' },
  means: {
    starting: '尚未连上对端。',
    running: '',
    standby: '由另一个节点负责。',
    blocked: '对端要求暂停，通常是内存或磁盘空间不足。',
    failing: '会持续重试，已确认的消息不会丢失。',
  },
  since: '起始时间',
  lag: '积压',
  waited: (duration) => `最早一条已等待 ${duration}`,
  moved: { front: '已保存', sink: '已发送', source: '已保存' },
  errors: '错误',
  lastError: '最近的错误',
  exchanges: 'RabbitMQ 中的延迟交换机',
  exchangesHint: '它们经前置代理声明，绑定和队列都在 RabbitMQ 中。',
  type: '类型',
  openQueue: '打开队列',
  openParked: '查看已搁置的消息',
};

export const text = { en, zh };
