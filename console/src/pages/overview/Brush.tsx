import { type KeyboardEvent, type PointerEvent, type ReactNode, useState } from 'react';

/** Buckets from `first` to `last`, both included. */
export interface Span {
  first: number;
  last: number;
}

interface BrushProps {
  label: string;
  buckets: number;
  describe: (span: Span) => [when: string, amount: string];
  /** Absent if there is nothing to open, and then it only describes. */
  onChoose?: (span: Span) => void;
}

/** Chooses a run of buckets, by mouse, finger or keyboard. */
export function Brush({ label, buckets, describe, onChoose }: BrushProps): ReactNode {
  const [ends, setEnds] = useState<{ anchor: number; head: number }>();
  const within = (index: number): number => Math.max(0, Math.min(buckets - 1, index));
  const { anchor = 0, head = 0 } = ends ?? {};
  const span = { first: within(Math.min(anchor, head)), last: within(Math.max(anchor, head)) };
  const [when, amount] = describe(span);

  const moveTo = (index: number, isExtending: boolean): void =>
    setEnds((old) => ({ anchor: isExtending && old ? old.anchor : within(index), head: within(index) }));
  const bucketAt = ({ currentTarget, clientX }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * buckets);
  };
  const isDragging = (event: PointerEvent): boolean => event.currentTarget.hasPointerCapture(event.pointerId);
  const onKeyDown = (event: KeyboardEvent): void => {
    const index = {
      ArrowLeft: head - 1,
      ArrowRight: head + 1,
      ArrowDown: head - 1,
      ArrowUp: head + 1,
      PageDown: head - 10,
      PageUp: head + 10,
      Home: 0,
      End: buckets,
    }[event.key];
    if (event.key === 'Enter') onChoose?.(span);
    if (event.key === 'Escape') setEnds(undefined);
    if (index === undefined || event.altKey) return;
    event.preventDefault();
    moveTo(index, event.shiftKey);
  };
  const percent = (count: number): string => `${(count / buckets) * 100}%`;
  const middle = percent((span.first + span.last + 1) / 2);

  return (
    <div
      className={onChoose ? 'brush brush-opens' : 'brush'}
      role="slider"
      tabIndex={0}
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={buckets - 1}
      aria-valuenow={within(head)}
      aria-valuetext={`${when}: ${amount}`}
      onKeyDown={onKeyDown}
      onFocus={() => setEnds((old) => old ?? { anchor: 0, head: 0 })}
      onBlur={() => setEnds(undefined)}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        moveTo(bucketAt(event), false);
      }}
      onPointerMove={(event) => moveTo(bucketAt(event), isDragging(event))}
      onPointerUp={(event) => ends && isDragging(event) && onChoose?.(span)}
      onPointerLeave={() => setEnds(undefined)}
    >
      {ends && (
        <>
          <div
            className="brush-span"
            style={{ left: percent(span.first), width: percent(span.last - span.first + 1) }}
          />
          <div className="brush-tip" style={{ left: middle, translate: `-${middle}` }}>
            <strong>{amount}</strong>
            <span className="muted">{when}</span>
          </div>
        </>
      )}
    </div>
  );
}
