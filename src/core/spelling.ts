const EDITS_MAX = 2;

/** The same for `amqpPort`, `amqp-port` and `AMQP_PORT`. */
export function folded(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

/** The known name that `typed` is most likely a slip for. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  // People drop letters more often than they add them: "vhost" is for vhosts, not host.
  const longestFirst = known.toSorted((a, b) => b.length - a.length);
  for (let edits = 0; edits <= EDITS_MAX; edits++) {
    const found = longestFirst.find((name) => isWithin(edits, folded(typed), folded(name)));
    if (found !== undefined) return found;
  }
  return undefined;
}

/** Branches only where the texts differ, and at most `edits` deep. */
function isWithin(edits: number, a: string, b: string): boolean {
  if (a === b) return true;
  if (edits === 0) return false;
  let same = 0;
  while (a[same] === b[same]) same++;
  const swapped = a[same] === b[same + 1] && a[same + 1] === b[same];
  return (
    (swapped && isWithin(edits - 1, a.slice(same + 2), b.slice(same + 2))) ||
    isWithin(edits - 1, a.slice(same + 1), b.slice(same + 1)) ||
    isWithin(edits - 1, a.slice(same + 1), b.slice(same)) ||
    isWithin(edits - 1, a.slice(same), b.slice(same + 1))
  );
}
