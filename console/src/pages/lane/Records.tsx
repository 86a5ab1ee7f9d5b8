/* A list whose rows are added, edited and deleted in dialogs. */
import type { UseQueryResult } from '@tanstack/react-query';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ComponentType, type ReactNode, useState } from 'react';
import type { Tarry } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  type Column,
  ConfirmAction,
  IconButton,
  QueryState,
  Table,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { containing } from './data.ts';
import { NoMatch, Search } from './Search.tsx';
import { laneText } from './text.ts';

export interface FormProps<Row> {
  /** Undefined for a new one. */
  row: Row | undefined;
  rows: Row[];
  onClose: () => void;
}

interface RecordsProps<Row> {
  title: string;
  description: string;
  query: UseQueryResult<Row[]>;
  empty?: ReactNode;
  columns: Column<Row>[];
  rowKey: (row: Row) => string;
  /** As it stands in a sentence. The filter looks in it too. */
  nameOf: (row: Row) => string;
  addLabel: string;
  Form: ComponentType<FormProps<Row>>;
  isEditable?: boolean;
  isReadOnly?: boolean;
  isDeletable?: (row: Row) => boolean;
  remove: (tarry: Tarry, row: Row) => Promise<void>;
  /** What comes of deleting it. */
  warningOf: (row: Row) => ReactNode;
}

/** A shorter list needs no filter. */
const FILTER_FROM = 10;

export function Records<Row>(props: RecordsProps<Row>): ReactNode {
  const { title, query, nameOf, Form, isEditable = true, isReadOnly, isDeletable } = props;
  const l = useText(laneText);
  const w = useText(words);
  const [{ q }] = useParams();
  const [editing, setEditing] = useState<{ row?: Row }>();
  const [deleting, setDeleting] = useState<Row>();
  const all = query.data ?? [];
  const rows = containing(all, q, (row) => `${props.rowKey(row)} ${nameOf(row)}`);
  const buttons: Column<Row> = {
    id: 'actions',
    header: w.actions,
    hideHeader: true,
    align: 'end',
    cell: (row) => (
      <span className="row">
        {isEditable && <IconButton icon={Pencil} label={l.editOne(nameOf(row))} onClick={() => setEditing({ row })} />}
        <IconButton
          icon={Trash2}
          label={l.deleteOne(nameOf(row))}
          disabled={isDeletable?.(row) === false}
          onClick={() => setDeleting(row)}
        />
      </span>
    ),
  };
  const actions = (
    <>
      {(q || all.length >= FILTER_FROM) && <Search />}
      {!isReadOnly && (
        <Button variant="primary" icon={Plus} disabled={!query.data} onClick={() => setEditing({})}>
          {props.addLabel}
        </Button>
      )}
    </>
  );
  return (
    <Card flush title={title} description={props.description} actions={actions}>
      <QueryState query={query} isEmpty={({ length }) => length === 0} empty={props.empty}>
        {() =>
          rows.length === 0 ? (
            <NoMatch />
          ) : (
            <Table
              key={q}
              label={title}
              rows={rows}
              rowKey={props.rowKey}
              columns={[...props.columns, !isReadOnly && buttons]}
            />
          )
        }
      </QueryState>
      {editing && <Form row={editing.row} rows={all} onClose={() => setEditing(undefined)} />}
      {deleting && (
        <ConfirmAction
          title={l.deleteTitle(nameOf(deleting))}
          confirmLabel={w.delete}
          act={(tarry) => props.remove(tarry, deleting)}
          done={() => l.deleted(nameOf(deleting))}
          onClose={() => setDeleting(undefined)}
        >
          <p>{props.warningOf(deleting)}</p>
        </ConfirmAction>
      )}
    </Card>
  );
}
