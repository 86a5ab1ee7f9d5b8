import { rabbitMq, running, tarry } from './amqp.ts';
import { beanstalkd } from './beanstalkd.ts';
import { bullMq } from './bullmq.ts';
import type { Entrant } from './contender.ts';
import { pgBoss } from './pg-boss.ts';
import { sortedSet } from './sorted-set.ts';
import { tarryHttp } from './tarry-http.ts';

export const ENTRANTS = {
  tarry,
  'tarry-http': tarryHttp,
  rabbitmq: rabbitMq,
  bullmq: bullMq,
  'sorted-set': sortedSet,
  'pg-boss': pgBoss,
  beanstalkd,
  url: running,
} satisfies Record<string, Entrant>;

export type EntrantId = keyof typeof ENTRANTS;
export const ENTRANT_IDS = Object.keys(ENTRANTS) as EntrantId[];
