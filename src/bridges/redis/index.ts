import { SetupError } from '../../core/errors.ts';
import { quote } from '../../core/time/typed.ts';
import type { BridgeKind } from '../kind.ts';
import type { Options } from '../options.ts';
import { type Address, parseAddress } from './address.ts';
import { intakePlan } from './intake.ts';
import { keysWith } from './keys.ts';
import { outletPlan } from './outlet.ts';
import { UNITS } from './scores.ts';

export const kind: BridgeKind = {
  sink(url, options) {
    const address = addressOf(url, options);
    const [list, stream] = [options.name('list'), options.name('stream')];
    const side = choiceOf(options, 'side', ['left', 'right']);
    if (list && !stream) return outletPlan(address, { list, side: side ?? 'right' });
    if (!stream || list) throw new SetupError('give either list or stream: the key in Redis that gets the messages');
    if (side) throw new SetupError('side: is for a list; leave it out');
    return outletPlan(address, { stream });
  },

  source(url, options) {
    const address = addressOf(url, options);
    const zset = options.name('zset');
    if (!zset) throw new SetupError('zset: is missing; name the sorted set that Tarry is to empty');
    const keyOf = keysWith(options.text('keyPrefix') ?? `${zset}:`);
    return intakePlan(address, { zset, unit: choiceOf(options, 'unit', UNITS), keyOf });
  },
};

function addressOf(url: URL, options: Options): Address {
  const [caFile, certFile, keyFile] = ['caFile', 'certFile', 'keyFile'].map((name) => options.text(name));
  return parseAddress(url, { caFile, certFile, keyFile });
}

function choiceOf<const Choice extends string>(
  options: Options,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  return options.parsed(name, (text) => {
    const choice = choices.find((each) => each === text);
    if (choice) return choice;
    throw new SetupError(`${quote(text)} is not one of ${choices.join(', ')}`);
  });
}
