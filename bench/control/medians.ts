import { median } from '../scale/rig.ts';

/** Each checks its answer, and gives the milliseconds that it took. */
export type Operations<Subject> = Readonly<Record<string, (subject: Subject) => Promise<number>>>;

/** The subjects take turns call by call, so that they are equally warm and share the machine's moods. */
export async function medians<Subject>(
  operations: Operations<Subject>,
  subjects: readonly Subject[],
  calls: number,
): Promise<Record<string, number>[]> {
  const results = subjects.map((): Record<string, number> => ({}));
  for (const [name, operation] of Object.entries(operations)) {
    const samples = subjects.map((): number[] => []);
    for (let call = 0; call < calls; call++) {
      for (const [index, subject] of subjects.entries()) samples[index]?.push(await operation(subject));
    }
    for (const [index, result] of results.entries()) result[`${name}Ms`] = median(samples[index] ?? []);
  }
  return results;
}
