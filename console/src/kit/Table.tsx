import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type MouseEvent, type ReactNode, useState } from 'react';
import { Button } from './Button.tsx';
import { useFormat } from './format.ts';
import { useText } from './preferences.ts';
import { Count } from './Text.tsx';
import { words } from './words.ts';

export interface Column<Row> {
  id: string;
  header: ReactNode;
  cell: (row: Row) => ReactNode;
  align?: 'end';
  /** Only on wide screens. */
  wide?: boolean;
  /** The header is for screen readers alone. */
  hideHeader?: boolean;
}

export function countColumn<Id extends string>(
  id: Id,
  header: string,
  { wide = false } = {},
): Column<Record<Id, number>> {
  return { id, header, align: 'end', wide, cell: (row) => <Count value={row[id]} /> };
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  rowKey: (row: Row) => string;
  columns: readonly (Column<Row> | false | undefined)[];
  /** For the mouse. The keyboard needs a link or a button in the row. */
  onRowClick?: (row: Row) => void;
  isCurrent?: (row: Row) => boolean;
  pageSize?: number;
}

function classOf({ align, wide }: Pick<Column<unknown>, 'align' | 'wide'>): string | undefined {
  return [align === 'end' && 'end', wide && 'wide'].filter(Boolean).join(' ') || undefined;
}

/** Not on a control, nor in a dialog that one has opened, nor the end of selecting some text. */
function isPlainClick({ target, currentTarget }: MouseEvent): boolean {
  if (!(target instanceof Element) || !currentTarget.contains(target)) return false;
  return !target.closest('a, button, input, select, label') && getSelection()?.type !== 'Range';
}

export function Table<Row>(props: TableProps<Row>): ReactNode {
  const { label, rows, rowKey, onRowClick, isCurrent, pageSize = 50 } = props;
  const w = useText(words);
  const f = useFormat();
  const [wanted, setPage] = useState(0);
  const columns = props.columns.filter((column) => !!column);
  const last = Math.max(0, Math.ceil(rows.length / pageSize) - 1);
  const page = Math.min(wanted, last);
  const start = page * pageSize;
  const shown = rows.slice(start, start + pageSize);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section className="table" aria-label={label} tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.id} scope="col" className={classOf(column)}>
                  {column.hideHeader ? <span className="sr-only">{column.header}</span> : column.header}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr
                key={rowKey(row)}
                className={onRowClick && 'clickable'}
                aria-current={isCurrent?.(row) || undefined}
                onClick={onRowClick && ((event) => isPlainClick(event) && onRowClick(row))}
              >
                {columns.map((column) => (
                  <td key={column.id} className={classOf(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      {last > 0 && (
        <Pager
          onPrevious={page > 0 ? () => setPage(page - 1) : undefined}
          onNext={page < last ? () => setPage(page + 1) : undefined}
        >
          {w.rows(f.number(start + 1), f.number(start + shown.length), f.number(rows.length))}
        </Pager>
      )}
    </>
  );
}

interface PagerProps {
  onPrevious?: () => void;
  onNext?: () => void;
  children?: ReactNode;
}

export function Pager({ onPrevious, onNext, children }: PagerProps): ReactNode {
  const w = useText(words);
  return (
    <div className="pager">
      <span className="muted">{children}</span>
      {(onPrevious || onNext) && (
        <div className="row">
          <Button size="small" icon={ChevronLeft} disabled={!onPrevious} onClick={onPrevious}>
            {w.previous}
          </Button>
          <Button size="small" disabled={!onNext} onClick={onNext}>
            {w.next}
            <ChevronRight aria-hidden />
          </Button>
        </div>
      )}
    </div>
  );
}
