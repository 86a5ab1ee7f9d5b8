import { messageOf } from '../../src/core/errors.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { type ImportCosts, measureImport } from './import.ts';
import { type Costs, measureOperations } from './operations.ts';

/** Each list has the small size and then the large. After an error it has the figures that were finished. */
export interface ControlMeasurement {
  readonly operations: Costs[];
  readonly imports: ImportCosts[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

export interface ControlReport extends ControlMeasurement {
  readonly machine: Machine;
  readonly settings: Context['settings'];
  /** By row: the large size's figure over the small one's. */
  readonly ratios: Readonly<Record<string, number>>;
}

type Rows<T> = Readonly<Record<string, (figures: T) => number | undefined>>;

const OPERATION_ROWS: Rows<Costs> = {
  'Cancel by key, ms': ({ cancelMs }) => cancelMs,
  'Count, ms': ({ countMs }) => countMs,
  'First page by due time, ms': ({ listByDueMs }) => listByDueMs,
  'First page by key prefix, ms': ({ listByKeyMs }) => listByKeyMs,
};

const IMPORT_ROWS: Rows<ImportCosts> = {
  'Import, rows/s': ({ perSecond }) => perSecond,
  'Importer RssAnon, peak MiB': ({ importer }) => importer?.anonMiB,
  'Importer VmRSS, peak MiB': ({ importer }) => importer?.rssMiB,
  'Broker RssAnon, peak MiB': ({ broker }) => broker?.anonMiB,
  'Broker VmRSS, peak MiB': ({ broker }) => broker?.rssMiB,
};

/** Measures whether the cost of control, and the memory of an import, grow with the backlog. */
export async function runControl(machine: Machine, context: Context): Promise<ControlReport> {
  const { settings } = context;
  const measurement: ControlMeasurement = { operations: [], imports: [], problems: [] };
  const { operations, imports, problems } = measurement;
  await withinTimeout(context, async (signal) => {
    const bounded = { ...context, signal, patienceMs: settings.patience * 1000 };
    operations.push(...(await measureOperations(bounded)));
    for (const rows of [settings.importSmall, settings.importLarge]) imports.push(await measureImport(bounded, rows));
  }).catch((error: unknown) => problems.push(messageOf(error)));
  const ratios = { ...ratiosOf(OPERATION_ROWS, operations), ...ratiosOf(IMPORT_ROWS, imports) };
  return { machine, settings, ...measurement, ratios };
}

export function formatControl({ machine, settings, operations, imports, problems, ratios }: ControlReport): string {
  const section = <T>(rows: Rows<T>, sizes: readonly T[], label: (figures: T) => string): string[] => {
    if (sizes.length === 0) return [];
    const body = Object.entries(rows).map(([title, value]) => [
      title,
      ...sizes.map((figures) => figure(value(figures))),
      ratios[title] === undefined ? '' : `${figure(ratios[title])}×`,
    ]);
    return [...table(['', ...sizes.map(label), 'Ratio'], body), ''];
  };
  return [
    ...section(OPERATION_ROWS, operations, ({ pending }) => `${figure(pending)} pending`),
    ...section(IMPORT_ROWS, imports, ({ rows }) => `${figure(rows)} rows`),
    machineLine(machine),
    `Medians of ${figure(settings.calls)} calls over HTTP; ${figure(settings.bodyBytes)}-byte bodies; pages of 100.`,
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}

function ratiosOf<T>(rows: Rows<T>, [small, large]: readonly T[]): Record<string, number> {
  const ratios: Record<string, number> = {};
  for (const [title, value] of Object.entries(rows)) {
    const [under, over] = [small && value(small), large && value(large)];
    if (under && over) ratios[title] = over / under;
  }
  return ratios;
}
