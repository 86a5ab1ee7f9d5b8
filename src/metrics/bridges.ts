/* How this node's front, sinks and sources are doing. */
import { BRIDGE_STATES, type BridgeStatus } from '../core/bridging/status.ts';
import { OTHER_VHOSTS, VHOST_LABELS_MAX } from './backlog.ts';
import { counter, type Family, gauge, type Labels, type Sample } from './format.ts';

interface Series {
  readonly labels: Labels;
  readonly bridges: BridgeStatus[];
}

const sum = (a: number, b: number): number => a + b;

export function bridgeFamilies(bridges: readonly BridgeStatus[]): Family[] {
  const series = seriesOf(bridges);
  const each = (pick: (bridge: BridgeStatus) => number | undefined, combine = sum, more: Labels = {}): Sample[] =>
    series.flatMap(({ labels, bridges: members }) => {
      const known = members.flatMap((bridge) => pick(bridge) ?? []);
      if (known.length === 0) return [];
      return { labels: { ...labels, ...more }, value: known.reduce((a, b) => combine(a, b)) };
    });
  const states = BRIDGE_STATES.flatMap((state) =>
    each((bridge) => Number(bridge.state === state), Math.max, { state }),
  );
  const messages = each(({ counts }) => counts.messages);
  const parked = each(({ counts }) => counts.parked);
  const errors = each(({ counts }) => counts.errors);
  const waiting = each(({ lag }) => lag.messages);
  const waited = each(({ lag }) => lag.ms && Math.floor(lag.ms) / 1000, Math.max);
  return [
    gauge('tarry_bridge_state', 'Whether the bridge is in that state.', states),
    counter(
      'tarry_bridge_messages_total',
      'Messages that a sink sent, or that a source or the front stored.',
      messages,
    ),
    counter('tarry_bridge_parked_total', 'Messages that were refused for good, or unusable.', parked),
    counter('tarry_bridge_errors_total', 'Failed attempts.', errors),
    gauge('tarry_bridge_lag_messages', "Messages that wait in a sink's queue, or at a source's far side.", waiting),
    gauge('tarry_bridge_lag_seconds', 'How long the first of them has waited.', waited),
  ];
}

/** The front has a sink in every vhost that it is used in, so the labels need the bound that all vhosts have. */
function seriesOf(bridges: readonly BridgeStatus[]): Series[] {
  const vhosts = [...new Set(bridges.flatMap(({ vhost }) => vhost ?? []))].sort();
  const labelled = new Set(vhosts.slice(0, VHOST_LABELS_MAX));
  const series = new Map<string, Series>();
  for (const bridge of bridges) {
    const { role, kind, name, vhost = OTHER_VHOSTS } = bridge;
    const labels = { role, kind, name, vhost: labelled.has(vhost) ? vhost : OTHER_VHOSTS };
    const key = JSON.stringify(labels);
    const found: Series = series.get(key) ?? { labels, bridges: [] };
    found.bridges.push(bridge);
    series.set(key, found);
  }
  return [...series.values()];
}
