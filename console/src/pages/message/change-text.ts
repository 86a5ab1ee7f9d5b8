/* The words for changing messages, one or many. */
import type { Job } from '../../../../src/client/index.ts';
import { count } from '../../kit/words.ts';
import type { Verb } from './change.ts';

const messages = (number: number): string => (number === 1 ? '1 message' : `${count(number)} messages`);

const en = {
  messages,
  allMatching: 'all matching messages',
  cancel: {
    button: 'Cancel',
    ask: (what: string) => `Cancel ${what}?`,
    confirm: (what: string) => `Cancel ${what}`,
    done: (what: string) => `Cancelled ${what}`,
    effect: 'What is cancelled will never be delivered. This cannot be undone.',
  },
  release: {
    button: 'Release now',
    ask: (what: string) => `Release ${what} now?`,
    confirm: (what: string) => `Release ${what}`,
    done: (what: string) => `Released ${what}`,
    effect: 'What is released is routed at once, unless its lane is paused, and can no longer be cancelled.',
  },
  reschedule: {
    button: 'Reschedule',
    ask: (what: string) => `Reschedule ${what}`,
    confirm: (what: string) => `Reschedule ${what}`,
    done: (what: string) => `Rescheduled ${what}`,
    effect: 'A delay counts from now, and not from the old due time.',
  },
  discard: {
    button: 'Discard',
    ask: (what: string) => `Discard ${what}?`,
    confirm: (what: string) => `Discard ${what}`,
    done: (what: string) => `Discarded ${what}`,
    effect: 'What is discarded will never be delivered. This cannot be undone.',
  },
  replay: {
    button: 'Replay',
    ask: (what: string) => `Replay ${what}?`,
    confirm: (what: string) => `Replay ${what}`,
    done: (what: string) => `Replayed ${what}`,
    effect: 'What is replayed is routed again now. If it still has nowhere to go, it is parked again.',
  },
  cancelMessage: 'Cancel message',
  back: 'Go back',
  tooLate: (number: number) => `Too late for ${messages(number)}: no longer pending`,
  counting: 'Counting…',
  inBackground:
    'It takes all that match when you confirm, and leaves alone what arrives later. It runs in the background.',
  countless: 'They could not be counted in time, so there may be very many.',
  passesOver: 'The count includes lanes that you may not change. Their messages stay as they are.',
  everyLane: 'Every lane',
  reason: 'Reason',
  keyPrefix: 'Key begins with',
  dueFrom: 'Due from',
  dueBefore: 'Due before',
  jobs: {
    cancel: 'Bulk cancel',
    release: 'Bulk release',
    reschedule: 'Bulk reschedule',
    discard: 'Bulk discard',
    replay: 'Bulk replay',
    redrive: 'Replay of dead letters',
  } satisfies Record<Job['action'] | Verb, string>,
  jobStates: { running: 'Running', finished: 'Finished', stopped: 'Stopped' } satisfies Record<Job['state'], string>,
  progress: (done: number, total: number) => `${count(done)} of ${messages(total)}`,
  skipped: (number: number) => `${count(number)} skipped, with nowhere to go back to`,
  stop: 'Stop',
};

const zh: typeof en = {
  messages: (number) => `${count(number)} 条消息`,
  allMatching: '所有匹配的消息',
  cancel: {
    button: '取消投递',
    ask: (what) => `取消 ${what}？`,
    confirm: (what) => `取消 ${what}`,
    done: (what) => `已取消 ${what}`,
    effect: '取消后消息永远不会投递，且无法撤销。',
  },
  release: {
    button: '立即释放',
    ask: (what) => `立即释放 ${what}？`,
    confirm: (what) => `释放 ${what}`,
    done: (what) => `已释放 ${what}`,
    effect: '消息会立即路由（通道暂停时除外），之后不能再取消。',
  },
  reschedule: {
    button: '改期',
    ask: (what) => `为 ${what}改期`,
    confirm: (what) => `为 ${what}改期`,
    done: (what) => `已为 ${what}改期`,
    effect: '延迟从现在算起，与原来的到期时间无关。',
  },
  discard: {
    button: '丢弃',
    ask: (what) => `丢弃 ${what}？`,
    confirm: (what) => `丢弃 ${what}`,
    done: (what) => `已丢弃 ${what}`,
    effect: '丢弃后消息永远不会投递，且无法撤销。',
  },
  replay: {
    button: '重放',
    ask: (what) => `重放 ${what}？`,
    confirm: (what) => `重放 ${what}`,
    done: (what) => `已重放 ${what}`,
    effect: '消息会立即重新路由。如果仍然无处可去，会再次被搁置。',
  },
  cancelMessage: '取消投递',
  back: '返回',
  tooLate: (number) => `有 ${count(number)} 条消息已不在等待中，未作更改`,
  counting: '正在统计…',
  inBackground: '以确认那一刻匹配的消息为准，之后到达的不受影响。任务在后台运行。',
  countless: '未能及时统计出数量，匹配的消息可能非常多。',
  passesOver: '这个数量包含你无权更改的通道，其中的消息会保持不变。',
  everyLane: '所有通道',
  reason: '原因',
  keyPrefix: '键前缀',
  dueFrom: '到期不早于',
  dueBefore: '到期早于',
  jobs: {
    cancel: '批量取消',
    release: '批量释放',
    reschedule: '批量改期',
    discard: '批量丢弃',
    replay: '批量重放',
    redrive: '重放死信',
  },
  jobStates: { running: '进行中', finished: '已完成', stopped: '已停止' },
  progress: (done, total) => `${count(done)} / ${count(total)} 条消息`,
  skipped: (number) => `${count(number)} 条无处可回，已跳过`,
  stop: '停止',
};

export const changeText = { en, zh };
