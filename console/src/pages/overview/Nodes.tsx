import type { ReactNode } from 'react';
import type { NodeInfo } from '../../../../src/client/index.ts';
import {
  Badge,
  brokerNow,
  Card,
  type Column,
  Count,
  QueryState,
  Table,
  UserText,
  useBrokerQuery,
  useFormat,
  useText,
  words,
} from '../../kit/index.ts';
import { text } from './text.ts';

export function Nodes(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const f = useFormat();
  const query = useBrokerQuery(['nodes'], (tarry, signal) => tarry.nodes({ signal }));
  /** Only the node that answers can tell these. */
  const own = (
    id: string,
    header: string,
    cell: (self: NonNullable<NodeInfo['self']>) => string,
  ): Column<NodeInfo> => ({
    id,
    header,
    align: 'end',
    wide: id !== 'memory',
    cell: ({ self }) => <span className="figure">{self ? cell(self) : '—'}</span>,
  });
  const nameOf = ({ id, self }: NodeInfo): ReactNode => (
    <div className="row">
      <UserText mono>{self?.host ?? id}</UserText>
      {self && <Badge>{t.thisNode}</Badge>}
      {self?.notReady && (
        <>
          <Badge tone="danger">{t.notReady}</Badge>
          <UserText wrap>{self.notReady}</UserText>
        </>
      )}
    </div>
  );
  return (
    <Card title={t.nodes} flush>
      <QueryState query={query}>
        {(nodes) => (
          <Table
            label={t.nodes}
            rows={nodes}
            rowKey={(node) => node.id}
            columns={[
              { id: 'name', header: w.node, cell: nameOf },
              own('version', t.version, (self) => self.version),
              own('uptime', t.uptime, (self) =>
                f.duration(Math.max(0, Math.floor((brokerNow() - Date.parse(self.startedAt)) / 1000) * 1000)),
              ),
              own('memory', t.memory, (self) => f.bytes(self.memoryBytes)),
              own('connections', t.connections, (self) => f.number(self.connections)),
              { id: 'consumers', header: t.consumers, align: 'end', cell: (node) => <Count value={node.consumers} /> },
            ]}
          />
        )}
      </QueryState>
    </Card>
  );
}
