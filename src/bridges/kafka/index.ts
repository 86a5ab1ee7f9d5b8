import { allowedCompressionsAlgorithms, type CompressionAlgorithmValue } from '@platformatic/kafka';
import { SetupError } from '../../core/errors.ts';
import { formatDuration, parseDuration } from '../../core/time/duration.ts';
import { MINUTE_MS } from '../../core/time/units.ts';
import type { BridgeKind } from '../kind.ts';
import { parseAddress } from './address.ts';
import { BEAT_MS } from './group.ts';
import { Intake } from './intake.ts';
import { openOutlet } from './outlet.ts';
import { parseTopic, targetOption } from './target.ts';

const SESSION_MS = { usual: 10_000, min: 2 * BEAT_MS, max: 30 * MINUTE_MS } as const;

export const kind: BridgeKind = {
  sink(url, options) {
    const address = parseAddress(url, options);
    const targetOf = targetOption(options);
    const compression = options.parsed('compression', parseCompression) ?? 'none';
    return {
      address: address.shown,
      open: (context) => openOutlet({ address, targetOf, compression }, context),
      checkTarget: (headers) => void targetOf(headers),
    };
  },

  source(url, options) {
    const address = parseAddress(url, options);
    const topic = options.parsed('topic', parseTopic);
    if (!topic) throw new SetupError('topic: is missing; name the delay topic that Tarry is to read');
    const group = options.name('group');
    const sessionMs = options.parsed('sessionTimeout', parseSession) ?? SESSION_MS.usual;
    const member = { id: '' };
    return {
      address: address.shown,
      holdsRelease: true,
      run: (context) =>
        new Intake({ address, topic, sessionMs, member, group: group || `tarry-${context.name}` }, context).run(),
    };
  },
};

function parseCompression(text: string): CompressionAlgorithmValue {
  const known = allowedCompressionsAlgorithms.find((name) => name === text);
  if (!known) throw new SetupError(`is one of ${allowedCompressionsAlgorithms.join(', ')}`);
  return known;
}

function parseSession(text: string): number {
  const ms = parseDuration(text);
  if (ms >= SESSION_MS.min && ms <= SESSION_MS.max) return ms;
  throw new SetupError(`is from ${formatDuration(SESSION_MS.min)} to ${formatDuration(SESSION_MS.max)}`);
}
