import { Refusal } from '../../core/errors.ts';

/** What is wrong with one row. It is no Error, because a million of them must not cost a million stack traces. */
export class Fault {
  /** Counted as an editor does, from 1. A row of several lines has that of its first. */
  readonly line: number;
  /** Absent if the row as a whole is at fault. */
  readonly column: string | undefined;
  readonly cause: string;

  constructor(line: number, cause: string, column?: string) {
    this.line = line;
    this.column = column;
    this.cause = cause;
  }

  toString(): string {
    return `line ${this.line}${this.column === undefined ? '' : `, column ${this.column}`}: ${this.cause}`;
  }
}

/** For what is wrong with the whole file, or with the flags. */
export function refusal(message: string): Refusal {
  return new Refusal('invalid-argument', message);
}
