import { Plus, X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId, useState } from 'react';
import { Button, Field, IconButton, useText } from '../../kit/index.ts';
import { containing } from './data.ts';
import { laneText } from './text.ts';
import './lane.css';

const SUGGESTIONS_MAX = 50;

interface TextInputProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  value: string;
  onChange: (value: string) => void;
  suggestions?: readonly string[];
}

/** For names, keys and patterns, which a browser must not correct. */
export function TextInput({ onChange, suggestions, ...rest }: TextInputProps): ReactNode {
  const list = useId();
  return (
    <>
      <input
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        list={suggestions && list}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
      {suggestions && (
        <datalist id={list}>
          {containing(suggestions, rest.value, String)
            .slice(0, SUGGESTIONS_MAX)
            .map((each) => (
              <option key={each} value={each} />
            ))}
        </datalist>
      )}
    </>
  );
}

/** Gives the props of the input for each text of a draft. */
export function binder<Draft extends Record<keyof Draft, string>>(
  draft: Draft,
  onChange: (draft: Draft) => void,
): (name: keyof Draft) => { value: string; onChange: (value: string) => void } {
  return (name) => ({ value: draft[name], onChange: (value) => onChange({ ...draft, [name]: value }) });
}

const UNITS_MS = [86_400_000, 3_600_000, 60_000, 1000, 1] as const;

interface DurationFieldProps {
  label: string;
  hint?: string;
  initialMs?: number;
  required?: boolean;
  /** Undefined while it is empty. */
  onChange: (ms: number | undefined) => void;
}

/** An amount and a unit, for where the broker takes only milliseconds. */
export function DurationField({ label, hint, initialMs, required, onChange }: DurationFieldProps): ReactNode {
  const l = useText(laneText);
  const [{ amount, unitMs }, setTyped] = useState(() => {
    const unitMs: number = (initialMs && UNITS_MS.find((unit) => initialMs % unit === 0)) || 60_000;
    return { amount: initialMs === undefined ? '' : String(initialMs / unitMs), unitMs };
  });
  const change = (amount: string, unitMs: number): void => {
    setTyped({ amount, unitMs });
    onChange(amount === '' ? undefined : Math.round(Number(amount) * unitMs));
  };
  return (
    <div className="field-pair">
      <Field label={label} hint={hint}>
        <input
          type="number"
          min={0}
          step="any"
          required={required}
          placeholder={required ? undefined : l.optional}
          value={amount}
          onChange={(event) => change(event.target.value, unitMs)}
        />
      </Field>
      <Field label={l.unit}>
        <select value={unitMs} onChange={(event) => change(amount, Number(event.target.value))}>
          {UNITS_MS.map((unit) => (
            <option key={unit} value={unit}>
              {l.units[unit]}
            </option>
          ))}
        </select>
      </Field>
    </div>
  );
}

export interface Pair {
  id: number;
  name: string;
  value: string;
}

interface PairsProps {
  nameLabel: string;
  addLabel: string;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
  suggestions?: readonly string[];
  hintOf?: (pair: Pair) => string | undefined;
}

export function Pairs({ nameLabel, addLabel, pairs, onChange, suggestions, hintOf }: PairsProps): ReactNode {
  const l = useText(laneText);
  const change = (pair: Pair, part: Partial<Pair>): void =>
    onChange(pairs.map((each) => (each === pair ? { ...pair, ...part } : each)));
  const add = (): void => onChange([...pairs, { id: (pairs.at(-1)?.id ?? 0) + 1, name: '', value: '' }]);
  const isRepeated = (pair: Pair): boolean => pair.name !== '' && pairs.find(({ name }) => name === pair.name) !== pair;
  return (
    <>
      {pairs.map((pair) => (
        <div key={pair.id} className="field-pair removable">
          <Field label={nameLabel} error={isRepeated(pair) && l.repeated}>
            <TextInput
              required
              value={pair.name}
              suggestions={suggestions}
              onChange={(name) => change(pair, { name })}
            />
          </Field>
          <Field label={l.value} hint={hintOf?.(pair)}>
            <TextInput value={pair.value} onChange={(value) => change(pair, { value })} />
          </Field>
          <IconButton icon={X} label={l.remove} onClick={() => onChange(pairs.filter((each) => each !== pair))} />
        </div>
      ))}
      <div>
        <Button size="small" icon={Plus} onClick={add}>
          {addLabel}
        </Button>
      </div>
    </>
  );
}

export const hasRepeats = (pairs: Pair[]): boolean => new Set(pairs.map(({ name }) => name)).size < pairs.length;

export function Options({ labels }: { labels: Record<string, string> }): ReactNode {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}
