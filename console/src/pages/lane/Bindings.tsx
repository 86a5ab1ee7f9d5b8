import { Link2, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Binding, BindingInput, LaneName, Topology } from '../../../../src/client/index.ts';
import {
  ActionDialog,
  Button,
  Card,
  ConfirmAction,
  Empty,
  Field,
  isolate,
  Segmented,
  Table,
  UserText,
  useIdentity,
  useText,
  words,
} from '../../kit/index.ts';
import { isBindable } from './data.ts';
import { hasRepeats, type Pair, Pairs, TextInput } from './inputs.tsx';
import { LaneLink } from './LaneLink.tsx';
import { Entries, type Lane } from './parts.tsx';
import { laneText } from './text.ts';

export function bindingsAt({ kind, name }: LaneName, { bindings }: Topology): Binding[] {
  return bindings.filter(
    ({ source, destination }) =>
      (kind === 'exchange' && source === name) || (destination.kind === kind && destination.name === name),
  );
}

const inputOf = ({ destination, routingKey, arguments: table }: Binding): BindingInput => ({
  [destination.kind]: destination.name,
  routingKey,
  arguments: table,
});

export function Bindings({ lane, topology }: { lane: Lane; topology: Topology }): ReactNode {
  const l = useText(laneText);
  const w = useText(words);
  const { may } = useIdentity();
  const [isAdding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<Binding>();
  const bindings = bindingsAt(lane, topology);
  const isLocked = 'exclusive' in lane && lane.exclusive;
  const mayAdd = lane.kind === 'queue' ? !isLocked && lane.may.write && may('read') : lane.may.read && may('write');
  const mayAt = (kind: LaneName['kind'], name: string) => topology[`${kind}s`].find((each) => each.name === name)?.may;
  const add = mayAdd && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      {l.bind}
    </Button>
  );
  return (
    <Card flush description={l.bindingsHint} title={l.bindings} actions={add}>
      {bindings.length === 0 ? (
        <Empty icon={Link2} title={l.noBindings}>
          {l.noBindingsHint[lane.kind]}
        </Empty>
      ) : (
        <Table
          label={l.bindings}
          rows={bindings}
          rowKey={(binding) => JSON.stringify(binding)}
          columns={[
            bindings.some(({ source }) => lane.kind === 'queue' || source !== lane.name) && {
              id: 'source',
              header: l.source,
              cell: ({ source }) => <LaneLink withIcon lane={{ kind: 'exchange', name: source }} />,
            },
            {
              id: 'key',
              header: l.routingKey,
              cell: (binding) => (
                <>
                  <UserText mono>{binding.routingKey}</UserText>
                  <Entries of={binding.arguments} />
                </>
              ),
            },
            lane.kind === 'exchange' && {
              id: 'to',
              header: l.destination,
              cell: ({ destination }) => <LaneLink withIcon lane={destination} />,
            },
            {
              id: 'actions',
              header: w.actions,
              hideHeader: true,
              align: 'end',
              cell: (binding) =>
                !isLocked &&
                mayAt('exchange', binding.source)?.read &&
                mayAt(binding.destination.kind, binding.destination.name)?.write && (
                  <Button size="small" variant="ghost" onClick={() => setRemoving(binding)}>
                    {l.unbind}
                  </Button>
                ),
            },
          ]}
        />
      )}
      {isAdding && <Bind lane={lane} topology={topology} onClose={() => setAdding(false)} />}
      {removing && <Unbind binding={removing} onClose={() => setRemoving(undefined)} />}
    </Card>
  );
}

function Bind({ lane, topology, onClose }: { lane: Lane; topology: Topology; onClose: () => void }): ReactNode {
  const l = useText(laneText);
  const w = useText(words);
  const [kind, setKind] = useState<LaneName['kind']>('queue');
  const [other, setOther] = useState('');
  const [routingKey, setRoutingKey] = useState('');
  const [headers, setHeaders] = useState<Pair[]>([]);
  const [needs, setNeeds] = useState<'all' | 'any'>('all');
  const isInbound = lane.kind === 'queue';
  const [source, name] = isInbound ? [other, lane.name] : [lane.name, other];
  const match = topology.exchanges.find((exchange) => exchange.name === source)?.rules.match;
  const hasKey = match !== 'fanout' && match !== 'headers';
  const candidates = isInbound || kind === 'exchange' ? topology.exchanges.filter(isBindable) : topology.queues;
  const suggestions = candidates.filter(({ may }) => (isInbound ? may.read : may.write)).map((each) => each.name);
  const table = { 'x-match': needs, ...Object.fromEntries(headers.map((pair) => [pair.name, pair.value])) };
  const binding = {
    source,
    destination: { kind, name },
    routingKey: hasKey ? routingKey : '',
    arguments: match === 'headers' ? table : {},
  };
  return (
    <ActionDialog
      title={l.bind}
      submitLabel={l.bindConfirm}
      act={(tarry) => tarry.exchanges.bind(source, inputOf(binding))}
      done={() => l.bound}
      disabled={match === 'headers' && hasRepeats(headers)}
      onClose={onClose}
    >
      {!isInbound && (
        <Segmented
          label={l.destinationKind}
          value={kind}
          onChange={setKind}
          options={[
            { value: 'queue', label: w.queue },
            { value: 'exchange', label: w.exchange },
          ]}
        />
      )}
      <Field label={isInbound ? l.source : l.destinationName[kind]}>
        <TextInput required value={other} onChange={setOther} suggestions={suggestions} />
      </Field>
      {hasKey && (
        <Field label={l.routingKey} hint={match === 'topic' && l.topicHint}>
          <TextInput className="mono" value={routingKey} onChange={setRoutingKey} />
        </Field>
      )}
      {match === 'headers' && (
        <>
          <Segmented
            label={l.match}
            value={needs}
            onChange={setNeeds}
            options={[
              { value: 'all', label: l.matchAll },
              { value: 'any', label: l.matchAny },
            ]}
          />
          <Pairs
            nameLabel={l.header}
            addLabel={l.addHeader}
            pairs={headers}
            onChange={setHeaders}
            hintOf={() => l.asText}
          />
        </>
      )}
    </ActionDialog>
  );
}

function Unbind({ binding, onClose }: { binding: Binding; onClose: () => void }): ReactNode {
  const l = useText(laneText);
  return (
    <ConfirmAction
      title={l.unbindTitle}
      confirmLabel={l.unbind}
      act={(tarry) => tarry.exchanges.unbind(binding.source, inputOf(binding))}
      done={() => l.unbound}
      onClose={onClose}
    >
      <p>{l.unbindBody(isolate(binding.source), isolate(binding.destination.name))}</p>
      {binding.routingKey && (
        <p>
          {l.routingKey}:{' '}
          <UserText mono wrap>
            {binding.routingKey}
          </UserText>
        </p>
      )}
    </ConfirmAction>
  );
}
