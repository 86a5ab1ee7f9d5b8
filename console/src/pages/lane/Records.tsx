/* A list whose rows are added, edited and deleted in dialogs. */
import type { UseQueryResult } from '@tanstack/react-query';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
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
  rows: Row[] | UseQueryResult<Row[]>;
  empty?: ReactNode;
  columns: Column<Row>[];
  rowKey: (row: Row) => string;
  /** As it stands in a sentence. The filter looks in it too. */
  nameOf: (row: Row) => string;
  addLabel: string;
  form: (props: FormProps<Row>) => ReactNode;
  isEditable?: boolean;
  isReadOnly?: boolean;
  isChangeable?: (row: Row) => boolean;
  isDeletable?: (row: Row) => boolean;
  remove: (tarry: Tarry, row: Row) => Promise<void>;
  /** What comes of deleting it. */
  warningOf: (row: Row) => ReactNode;
}

/** A shorter list needs no filter. */
const FILTER_FROM = 10;

export function Records<Row>(props: RecordsProps<Row>): ReactNode {
  const { title, rows: source, nameOf, isEditable = true, isReadOnly, isChangeable, isDeletable } = props;
  const l = useText(laneText);
  const w = useText(words);
  const [{ q }] = useParams();
  const [editing, setEditing] = useState<{ row?: Row }>();
  const [deleting, setDeleting] = useState<Row>();
  const all = Array.isArray(source) ? source : source.data;
  const rows = containing(all ?? [], q, (row) => `${props.rowKey(row)} ${nameOf(row)}`);
  const buttons: Column<Row> = {
    id: 'actions',
    header: w.actions,
    hideHeader: true,
    align: 'end',
    cell: (row) =>
      isChangeable?.(row) !== false && (
        <span className="row">
          {isEditable && (
            <IconButton icon={Pencil} label={l.editOne(nameOf(row))} onClick={() => setEditing({ row })} />
          )}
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
      {(q || rows.length >= FILTER_FROM) && <Search />}
      {!isReadOnly && (
        <Button variant="primary" icon={Plus} disabled={!all} onClick={() => setEditing({})}>
          {props.addLabel}
        </Button>
      )}
    </>
  );
  const list = (): ReactNode => {
    if (all?.length === 0) return props.empty;
    if (rows.length === 0) return <NoMatch />;
    return (
      <Table
        key={q}
        label={title}
        rows={rows}
        rowKey={props.rowKey}
        columns={[...props.columns, !isReadOnly && buttons]}
      />
    );
  };
  return (
    <Card flush title={title} description={props.description} actions={actions}>
      {Array.isArray(source) ? list() : <QueryState query={source}>{list}</QueryState>}
      {editing && props.form({ row: editing.row, rows: all ?? [], onClose: () => setEditing(undefined) })}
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
